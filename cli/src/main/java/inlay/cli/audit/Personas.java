package inlay.cli.audit;

import inlay.proxy.http.Headers;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.PolicySettings;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The audit's readers. The cache policy decides which of them would share a page. */
public final class Personas {
  /** Ends every User-Agent, so that the audit can be recognised in the origin's log. */
  private static final String SIGNATURE = " Inlay-audit";

  /** What analytics, consent and preference scripts leave in a browser. */
  private static final List<String> USUAL_COOKIES =
      List.of(
          "_ga=GA1.1.741852963.1700000000",
          "_gid=GA1.1.159357486.1700000000",
          "_fbp=fb.1.1700000000000.963852741",
          "wordpress_test_cookie=WP%20Cookie%20check",
          "wp-settings-1=editor%3Dhtml",
          "wp_lang=de_DE",
          "CookieConsent=true",
          "cookieconsent_status=allow",
          "cookie_notice_accepted=true",
          "cookieyes-consent=consent:yes,advertisement:yes,analytics:yes",
          "cmplz_marketing=allow",
          "OptanonAlertBoxClosed=2024-01-01T00:00:00.000Z",
          "euconsent-v2=CPinlayaudit",
          "usprivacy=1YYN",
          "theme=dark",
          "currency=EUR");

  /** What the consent plugins that PHP can read leave after a refusal. */
  private static final List<String> REFUSED_CONSENT =
      List.of(
          "wp_consent_marketing=deny",
          "wp_consent_statistics=deny",
          "cookie_notice_accepted=false",
          "cmplz_marketing=deny",
          "cmplz_statistics=deny",
          "viewed_cookie_policy=no",
          "cookieconsent_status=deny",
          "cookieyes-consent=consent:no,advertisement:no,analytics:no");

  private final Persona desktop;
  private final Persona phone;
  private final String otherAddress;
  private final List<String> cookies;

  /** The two addresses are in different places; {@code ownCookies} are NAME=VALUE. */
  public Personas(
      PolicySettings settings, String address, String otherAddress, List<String> ownCookies) {
    var anyone =
        new Persona(
            "",
            "",
            address,
            Headers.of(
                "Accept",
                "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
                "Accept-Encoding",
                "gzip",
                "Accept-Language",
                "en-GB,en;q=0.9",
                "CF-IPCountry",
                "GB",
                "CloudFront-Viewer-Country",
                "GB"),
            "");
    this.desktop =
        device(
            anyone,
            "with Chrome on Windows",
            "(Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
            "?0",
            "\"Windows\"");
    this.phone =
        device(
            anyone,
            "with an Android phone",
            "(Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36",
            "?1",
            "\"Android\"");
    this.otherAddress = otherAddress;
    Stream<String> declared =
        settings.harmlessCookies().stream().map(name -> name.replace('*', '1') + "=1");
    this.cookies =
        Stream.of(ownCookies.stream(), declared, USUAL_COOKIES.stream())
            .flatMap(some -> some)
            .toList();
  }

  private static Persona device(
      Persona like, String name, String agent, String mobileHint, String platformHint) {
    return like.but(
        "device",
        name,
        "User-Agent",
        "Mozilla/5.0 " + agent + SIGNATURE,
        "Sec-CH-UA-Mobile",
        mobileHint,
        "Sec-CH-UA-Platform",
        platformHint);
  }

  /** One for each copy that a page may have. */
  List<Persona> baselines() {
    return List.of(desktop, phone);
  }

  /**
   * Those who would share a page with {@code first}, each differing from them in one way, and then
   * a crawler and a script, whether or not they would.
   */
  List<Persona> comparedWith(Persona first, Device device, Predicate<Persona> shares) {
    Stream<Persona> others =
        Stream.of(
            first.but(
                "crawler",
                "that is a search engine's crawler",
                "User-Agent",
                first.headers().text("User-Agent")
                    + " (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
                    + SIGNATURE),
            first.but(
                "partial",
                "whose script asks for part of it with HX-Request",
                "HX-Request",
                "true"));
    return Stream.concat(
            variations(first, device, shares).filter(other -> !other.equals(first)).filter(shares),
            others)
        .toList();
  }

  private static String cookieHeader(
      List<String> cookies, Persona first, Predicate<Persona> shares) {
    return cookies.stream()
        .filter(cookie -> shares.test(first.but("", "", "Cookie", cookie)))
        .collect(Collectors.joining("; "));
  }

  private Stream<Persona> variations(Persona first, Device device, Predicate<Persona> shares) {
    return Stream.of(
        phone,
        device(
            first,
            "with Firefox on a Mac",
            "(Macintosh; Intel Mac OS X 10.15; rv:133.0) Gecko/20100101 Firefox/133.0",
            "",
            ""),
        device(
            first,
            "with an iPhone",
            "(iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1",
            "",
            ""),
        first.but(
            "neutral",
            "with the User-Agent of Inlay's own fetches",
            "User-Agent",
            device.headers().text("User-Agent") + SIGNATURE),
        first.but(
            "cookies",
            "with cookies that do not bypass the cache",
            "Cookie",
            cookieHeader(cookies, first, shares)),
        first.but(
            "consent",
            "who has refused consent",
            "Cookie",
            cookieHeader(REFUSED_CONSENT, first, shares)),
        first.but(
            "partial",
            "whose script asks for it with fetch()",
            "Accept",
            "*/*",
            "Sec-Fetch-Dest",
            "empty",
            "Sec-Fetch-Mode",
            "cors"),
        first.but("language", "who prefers German", "Accept-Language", "de-DE,de;q=0.9,fr;q=0.8"),
        first.but("address", "at another address").at(otherAddress),
        first.but(
            "country",
            "whom a CDN places in another country",
            "CF-IPCountry",
            "US",
            "CloudFront-Viewer-Country",
            "US"),
        first
            .but(
                "campaign",
                "from a campaign's link",
                "Referer",
                "https://www.google.com/search?q=inlayaudit")
            .adding(
                "utm_source=newsletter&utm_medium=email&utm_campaign=inlayaudit&gclid=inlayauditclick"));
  }
}
