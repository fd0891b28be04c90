package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.proxy.config.YamlFile;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.PolicySettings;
import inlay.proxy.policy.Targets;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A request's target and fields, through the key, the bypasses and the neutral fetch. */
final class KeysHarness implements Harness {
  private final CachePolicy policy = policy(Map.of("cookies.key", "lang"));

  static CachePolicy policy(Map<String, String> settings) {
    return new CachePolicy(
        PolicySettings.read(YamlFile.read(null, Map.of(), settings), ZoneOffset.UTC));
  }

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "/a/%C3%A9?utm_source=x&page=2&fbclid\nCookie: _ga=1; lang=fr\nUser-Agent: Mobile Android",
        "/a.css?ver=%zz&&gclid=1\nAccept: application/activity+json\nReferer: /a\nRange: bytes=1-",
        "/wp-admin/?preview%5Fid[]=1\nAuthorization: a\nX-Requested-With: XMLHttpRequest",
        "//tag/cart/?add-to-cart=1\nCookie: a\nCookie: PHPSESSID=1\nSec-CH-UA-Mobile: ?1",
        "/?\nX_Forwarded_Host: a\nAccept: text/html\nAccept: text/markdown\nLocation: /b?c#d");
  }

  @Override
  public void check(byte[] input) {
    Message message = Message.of(input);
    String target = Message.target(message.first());
    Headers headers = message.headers();
    Targets targets = policy.targets();
    String keyed = targets.normalized(target);
    require(targets.normalized(keyed).equals(keyed), "keying twice changes nothing");
    String more = target + (target.contains("?") ? "&" : "?");
    require(bypasses(more + "preview=true", headers), "a preview bypasses");
    require(
        bypasses(target, headers.plus("Cookie", "wordpress_logged_in_1=a"))
            && bypasses(target, Headers.of("Cookie", "wp-postpass_1=a").plus(headers))
            && bypasses(target, headers.plus("Cookie", "unheard-of=a")),
        "no cookie can hide another");
    String location = targets.withTrackingOf(target, "/to?a=1#b");
    require(
        location.endsWith("#b") && targets.normalized(location.replace("#b", "")).equals("/to?a=1"),
        "only tracking parameters follow a redirect");

    RequestHead request = Message.request(target, headers);
    if (policy.decide(request, 0) instanceof CacheKey key) {
      require(
          key.id().chars().filter(c -> c == '\n').count() == 2 + key.headers().pairs().size() / 2,
          "a key's parts stay apart");
      require(key.url().path().equals(request.path()), "a path is keyed as it was sent");
      require(
          policy.decide(Message.request(more + "utm_source=a", headers), 0) instanceof CacheKey same
              && same.sameVariant(key)
              && (same.equals(key) || keyed.endsWith("?")),
          "a tracking parameter changes no key");
      checkFetch(request, key);
    }
  }

  private void checkFetch(RequestHead request, CacheKey key) {
    HttpHeaders sent = OriginRequestHeaders.neutral(key, Headers.NONE);
    require(
        policy.decide(RequestHead.get(key.url(), sent), 0).equals(key),
        "what is keyed is what is fetched");
    require(
        Objects.requireNonNullElse(sent.get("Cookie"), "").equals(key.headers().text("Cookie")),
        "only keyed cookies are fetched with");
    for (String name : sent.names()) {
      require(
          !name.matches("(?i)authorization|referer|range|if.none.match|x.forwarded.(host|for)"),
          "a stored fetch carries nothing of its reader");
    }
  }

  private boolean bypasses(String target, Headers headers) {
    return policy.decide(Message.request(target, headers), 0) instanceof Decision.Bypass;
  }
}
