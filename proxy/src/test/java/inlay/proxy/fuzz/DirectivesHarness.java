package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.ConditionalRequests;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.ResponseHeaders;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** A status and fields, taken as a response's for storability and as a request's for conditions. */
final class DirectivesHarness implements Harness {
  private static final long NOW = Instant.parse("2026-03-01T12:00:00Z").toEpochMilli();
  private static final long THREE_DAYS = Duration.ofDays(3).toMillis();

  private final CachePolicy policy = KeysHarness.policy(Map.of());
  private final Cacheability cacheability = new Cacheability(policy);
  private final CacheKey key = (CacheKey) policy.decide(Message.request("/a", Headers.NONE), NOW);

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "200\nCache-Control: public, max-age=60, stale-if-error=9, no-cache=\"a, b\"\nAge: 5",
        "200\nContent-Type: text/html\nCache-Control: s-maxage=\"9\", a=\"b\\\"c\"\nETag: W/\"a\"",
        "404\nDate: Sun, 01 Mar 2026 12:00:00 GMT\nExpires: Monday, 02-Mar-26 12:00:00 GMT",
        "301\nLocation: https://news.example:443/b/../a?utm_a\nCDN-Cache-Control: max-age=5;a=?1",
        "200\nSurrogate-Control: max-age=60+5;inlay, content=\"ESI/1.0\"\nVary: a\nPragma: no-cache",
        "200\nInlay-Cache-Control: max-age=9, stale-while-revalidate=99999999999, must-revalidate",
        "200\nRange: bytes=5-90\nIf-Range: \"a\"\nETag: \"a\"\nIf-None-Match: \"b\", W/\"a\"",
        "200\nIf-Modified-Since: Sun Mar  1 12:00:00 2026\nLast-Modified: Sun Mar  1 11:00:00 2026");
  }

  @Override
  public void check(byte[] input) {
    Message message = Message.of(input);
    int status = message.first().matches("[1-9]\\d\\d") ? Integer.parseInt(message.first()) : 200;
    Headers headers = message.headers();
    if (judge(status, headers) instanceof Cacheability.Storable storable) {
      checkLifetime(storable.freshness());
      checkRefusals(status, headers);
    }
    ResponseHeaders.asksForEsi(headers);
    require(
        ResponseHeaders.asPrivate(headers).text("Cache-Control").matches("(?s)private(, .*)?"),
        "what is made private says so first");
    checkConditions(headers, input.length % 128);
    headers.forEach((name, value) -> checkDate(value));
  }

  private static void checkLifetime(Freshness freshness) {
    require(freshness.bornAt() <= NOW, "no page is born in the future");
    require(
        !freshness.allowsStaleUntil(Long.MAX_VALUE, NOW + THREE_DAYS)
            && !freshness.allowsStaleIfError(NOW + THREE_DAYS),
        "no page is served after three days");
    require(freshness.whileRevalidating() >= 0 && freshness.ifError() >= 0, "nothing overflows");
  }

  private void checkRefusals(int status, Headers headers) {
    require(!isServed(status, headers.plus("Set-Cookie", "a")), "Set-Cookie is never stored");
    require(!isServed(status, headers.plus("Vary", "*")), "Vary: * is never stored");
    boolean ours = !headers.text("Inlay-Cache-Control").isBlank();
    boolean overruled = headers.has("CDN-Cache-Control") || headers.has("Surrogate-Control");
    String field = ours ? "Inlay-Cache-Control" : "Cache-Control";
    for (String word : List.of("private", "no-store", "no-cache")) {
      boolean excused =
          (!ours && overruled && !word.equals("private"))
              || (word.equals("no-store")
                  && headers.text(field).matches("(?is).*must-understand.*"));
      require(
          excused
              || !(isServed(status, headers.plus(field, word))
                  || isServed(status, Headers.of(field, word).plus(headers))),
          "nothing can hide " + word);
    }
  }

  private static void checkConditions(Headers headers, int size) {
    RequestHead request = Message.request("/a", headers);
    String etag = headers.get("ETag");
    ConditionalRequests.Range range = ConditionalRequests.range(request, etag, headers, size);
    require(
        range == null
            || range.length() == 0
            || (range.first() >= 0 && range.length() > 0 && range.first() + range.length() <= size),
        "a range lies within the body");
    String tags = headers.get("If-None-Match");
    if (ConditionalRequests.isNotModified(request, etag, headers)) {
      require(
          tags == null
              ? headers.has("If-Modified-Since")
              : tags.equals("*") || tags.contains(etag.replaceFirst("^W/", "")),
          "a 304 needs a validator that fits");
    }
  }

  private static void checkDate(String text) {
    HttpDates.parse(text)
        .ifPresent(
            millis ->
                require(
                    millis < 0 || HttpDates.parse(HttpDates.format(millis)).orElse(-1) == millis,
                    "a date reads back as it was written"));
  }

  private boolean isServed(int status, Headers headers) {
    return judge(status, headers) instanceof Cacheability.Storable storable
        && storable.freshness().isReusable();
  }

  private Cacheability.Verdict judge(int status, Headers headers) {
    return cacheability.ofHead(key, status, headers, NOW - 20, NOW);
  }
}
