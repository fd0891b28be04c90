package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.re2j.Pattern;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.cdn.CdnStates;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.Targets;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeDialects;
import inlay.proxy.purge.PurgeJson;
import inlay.proxy.purge.StoredPurges;
import inlay.proxy.purge.Target;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A purge in JSON, or a method, target and fields in one of the plugins' dialects. */
final class PurgesHarness implements Harness {
  private static final JsonMapper JSON = new JsonMapper();

  private final Targets targets = KeysHarness.policy(Map.of()).targets();

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "{\"urls\":[\"https://u@News.example:8/a?b#c\"],\"tags\":[\"a \\u00e9\"],\"soft\":true}",
        "{\"prefixes\":[\"/a?\"],\"hosts\":[\"b\\u00fccher.example\",\"[::1]\"],\"all\":false}",
        "PURGE /a/.*\nX-Purge-Method: regex\nProbe: /a/b",
        "PURGE ^/path/?(\\?.*)?$\nProbe: /path/?a=1",
        "PURGE /([a-z0-9_\\-]*?)sitemap([a-z0-9_\\-]{1,9})?\\.xml\nProbe: /a-sitemap.xml",
        "PURGE /\nX-Purge-Method: tags\nX-Cache-Tags-Pattern: (^|,)(a\\.b|c)(,|$)",
        "BAN /\nX-Host: ^(news\\.example|b)$\nX-Url: ^/a%C3.*$\nProbe: /a%c3%a9",
        "PURGEKEYS /\nxkey-softpurge: a b\nxkey-purge: c\nPurge-Cache-Tags: d",
        "GET /purge/a?utm_source=b*");
  }

  @Override
  public void check(byte[] input) throws IOException {
    Message message = Message.of(input);
    String[] line = message.first().split(" ", 2);
    String target = line[line.length - 1].replaceAll("[^!-~]", "");
    List<String> guesses = List.of(target, target + "?a", message.headers().text("Probe"));
    read(() -> PurgeJson.parse(input, targets::normalized))
        .ifPresent(purge -> checkCdn(purge, guesses));
    if (PurgeDialects.isPurgeMethod(line[0]) || PurgeDialects.isPurgePath(line[0], target)) {
      dialect(line[0], target, message.headers()).ifPresent(purge -> checkCdn(purge, guesses));
    }
    checkUrl(Message.target(target));
    checkPattern(target, message.headers().text("Probe"));
  }

  private void checkUrl(String target) throws IOException {
    String keyed = targets.normalized(target);
    byte[] json =
        JSON.writeValueAsBytes(Map.of("urls", List.of("http://" + Message.HOST + ":80" + target)));
    Purge asJson = read(() -> PurgeJson.parse(json, targets::normalized)).orElseThrow();
    require(covers(asJson, keyed), "a URL in JSON covers its page");
    if (!target.endsWith("*")) {
      Purge exact = dialect("PURGE", target, Headers.of("X-Purge-Method", "default")).orElseThrow();
      require(covers(exact, keyed), "PURGE covers its own page");
    }
  }

  /** However an expression is simplified, it must cover each URL that it matches. */
  private void checkPattern(String regex, String probe) throws IOException {
    Optional<Purge> purge = dialect("BAN", "/", Headers.of("X-Url", regex));
    if (purge.isEmpty() || regex.contains("%")) {
      return;
    }
    Pattern pattern = Pattern.compile(regex);
    String literal = regex.replaceAll("\\\\(.)|[\\^$*+?()|.]", "$1");
    List<String> guesses = List.of(probe, literal, literal + "/", literal + "?a", literal + probe);
    checkCdn(purge.get(), guesses);
    for (String guess : guesses) {
      String keyed = targets.normalized(Message.target(guess));
      require(
          !pattern.matcher(keyed).find() || covers(purge.get(), keyed),
          "a pattern covers what it matches");
    }
  }

  private Optional<Purge> dialect(String method, String target, Headers headers)
      throws IOException {
    List<Map.Entry<String, String>> lines = new ArrayList<>();
    headers.forEach((name, value) -> lines.add(Map.entry(name, value)));
    return read(
        () -> PurgeDialects.parse(method, target, Message.HOST, lines, targets::normalized));
  }

  private static Optional<Purge> read(Supplier<Purge> parser) throws IOException {
    Optional<Purge> taken = Harness.unlessRefused(parser);
    if (taken.isPresent()) {
      require(
          StoredPurges.decode(StoredPurges.encode(taken.get())).equals(taken.get()),
          "other nodes hear the purge that was taken");
    }
    return taken;
  }

  /** Whatever a purge drops in Inlay, it must drop at a CDN too. */
  private void checkCdn(Purge purge, List<String> guesses) {
    for (String guess : guesses) {
      var page =
          new PurgeSubject(
              Message.HOST,
              targets.normalized(Message.target(guess)),
              purge.tagNames().stream().filter(guess::contains).toList());
      require(
          !StoredPurges.drops(purge, page) || CdnStates.drops(purge, page),
          "a CDN drops what Inlay drops");
    }
  }

  private static boolean covers(Purge purge, String keyed) {
    return purge.targets().stream()
        .anyMatch(
            target ->
                target instanceof Target.Everything
                    || target.equals(new Target.Host(Message.HOST))
                    || (target instanceof Target.ExactUrl url && keyed.equals(url.path()))
                    || (target instanceof Target.Prefix prefix && keyed.startsWith(prefix.path()))
                    || (target instanceof Target.Pattern pattern
                        && Pattern.compile(pattern.regex()).matcher(keyed).find()));
  }
}
