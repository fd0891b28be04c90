package inlay.proxy.cdn;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.FakeCdn.Vendor.BUNNY;
import static inlay.proxy.testing.FakeCdn.Vendor.CLOUDFLARE;
import static inlay.proxy.testing.FakeCdn.Vendor.FASTLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.site.Settings;
import inlay.proxy.site.Stores;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.TestNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One node's purges, against each vendor's API. */
class CdnForwardingTest extends CdnScenario {
  private static final String PURGE_A = "{'tags':['a']}";

  private FakeCdn.Copy storeA() {
    publish("/a", "a", "Surrogate-Key: a");
    return store("/a");
  }

  private static String tags(int count) {
    return IntStream.range(0, count)
        .mapToObj(n -> "'t" + n + "'")
        .collect(Collectors.joining(",", "{'tags':[", "]}"));
  }

  @ParameterizedTest
  @EnumSource
  void eachKindOfPurgeIsSentTwiceAndLeavesOtherPagesAlone(FakeCdn.Vendor vendor) {
    start(vendor);
    publish("/2026/03/story/", "story", "Surrogate-Key: post-1");
    publish("/other/", "other", "Surrogate-Key: post-2");
    FakeCdn.Copy other = store("/other/", "Host: sport.example");

    for (String purge :
        List.of(
            "{'tags':['post-1']}",
            "{'urls':['https://news.example/2026/03/story/']}",
            "{'prefixes':['/2026/03/st']}",
            "{'hosts':['news.example']}")) {
      FakeCdn.Copy story = store("/2026/03/story/?page=2&utm_source=x");
      inlay.purge(purge);
      awaitPurged(story);
      settle(inlay);
      assertThat(story.timesPurged()).as(purge).isEqualTo(2);
    }

    assertThat(other.isPurged()).isFalse();
    inlay.purge("{'all':true,'soft':true}");
    awaitPurged(other);
    assertThat(cdn.violations()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aFloodStaysWithinTheVendorsLimitsAndLosesNothing(FakeCdn.Vendor vendor) {
    start(vendor);
    List<FakeCdn.Copy> copies = new ArrayList<>();

    for (int i = 0; i < 30; i++) {
      publish("/" + i, "page", "Surrogate-Key: t" + i);
      copies.add(store("/" + i));
      inlay.purge(i % 10 == 9 ? tags(300) : "{'tags':['t" + i + "']}");
      pass(Duration.ofMillis(200), inlay);
    }

    settle(inlay, copies.toArray(FakeCdn.Copy[]::new));
    assertThat(cdn.violations()).isEmpty();
  }

  @Test
  void tooManyTagsBecomeOnePurgeOfTheSiteAndOfNoOtherInTheZone() {
    start(BUNNY, "hosts: [news.example]");
    TestNode sport = start("hosts: [sport.example]", cdn.yaml());
    eventually().until(() -> cdn.purged().size() == 3);
    settle(sport);
    FakeCdn.Copy own = storeA();
    FakeCdn.Copy sports = cdn.store(sport.get("/a", "Host: sport.example"));

    inlay.purge(tags(1_000));
    settle(inlay, own);

    assertThat(own.tags()).doesNotContainAnyElementsOf(sports.tags());
    assertThat(cdn.purged()).hasSize(6);
    assertThat(sports.isPurged()).isFalse();
    assertThat(forwarding(inlay).widenings()).isOne();
  }

  @ParameterizedTest
  @EnumSource
  void noCallIsMadeUntilRetryAfterHasPassed(FakeCdn.Vendor vendor) {
    start(vendor);
    FakeCdn.Copy copy = storeA();
    cdn.answer(
        429,
        "{}",
        "Date: Wed, 04 Mar 2026 12:00:00 GMT",
        switch (vendor) {
          case CLOUDFLARE -> "Retry-After: 90";
          case BUNNY -> "Retry-After: Wed, 04 Mar 2026 12:01:30 GMT";
          case FASTLY ->
              "Fastly-RateLimit-Reset: " + Instant.parse("2026-03-04T12:01:30Z").getEpochSecond();
        });
    inlay.purge(PURGE_A);
    eventually().until(() -> forwarding(inlay).error().equals("status 429"));
    cdn.recover();
    int calls = cdn.calls();

    clock.advance(Duration.ofSeconds(89));
    inlay.restart();
    inlay.purge("{'tags':['b']}");
    eventually().until(() -> forwarding(inlay).tags() == 3);
    assertThat(cdn.calls()).isEqualTo(calls);

    pass(Duration.ofSeconds(1), inlay);
    awaitPurged(copy);
  }

  @ParameterizedTest
  @EnumSource
  void aRateThatOthersHaveUsedUpDelaysAPurge(FakeCdn.Vendor vendor) {
    start(vendor);
    FakeCdn.Copy copy = storeA();
    cdn.exhaust();

    inlay.purge(PURGE_A);
    eventually().until(() -> forwarding(inlay).calls().get("limited") > 0);
    settle(inlay, copy);

    assertThat(cdn.violations()).hasSizeLessThanOrEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CLOUDFLARE | 200 | {"success":false,"errors":[{"message":"no\\nluck"}]} | status 200: no luck
          CLOUDFLARE | 200 | <html>a portal</html>                               | status 200
          FASTLY     | 200 | {"status":"ok"}                                     | status 200: not every key has a purge ID
          FASTLY     | 403 | {"msg":"cdn-secret-0123456789 is revoked"}          | status 403: *** is revoked
          BUNNY      | 503 | {"Message":"busy"}                                  | status 503: busy
          """)
  void aRefusedPurgeIsShownAndKeptAndPagesLiveBrieflyMeanwhile(
      FakeCdn.Vendor vendor, int status, String body, String error) {
    start(vendor);
    FakeCdn.Copy copy = storeA();
    cdn.answer(status, body);

    inlay.purge(PURGE_A);
    eventually().until(() -> forwarding(inlay).error().equals(error));
    clock.advance(Duration.ofSeconds(61));

    assertThat(inlay.admin("GET", "/metrics", null).text())
        .containsPattern("inlay_cdn_lag_seconds\\{.*} 61");
    for (String path : List.of("/status.json", "/check")) {
      assertThat(inlay.admin("GET", path, null).text())
          .contains(error)
          .doesNotContain(FakeCdn.TOKEN);
    }
    assertThat(inlay.get("/a").headers().toString()).contains("age=5, stale-while-revalidate=0");
    cdn.recover();
    settle(inlay, copy);
    assertThat(forwarding(inlay).error()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void tagsThatAreRefusedAsMalformedBecomeAPurgeOfTheSite(FakeCdn.Vendor vendor) {
    start(vendor);
    FakeCdn.Copy copy = storeA();
    cdn.answer(400, "{}");

    inlay.purge(PURGE_A);
    eventually().until(() -> forwarding(inlay).error().equals("status 400"));

    assertThat(forwarding(inlay).tags()).isOne();
    cdn.recover();
    settle(inlay, copy);
  }

  @Test
  void aPostPurgesAPageThatHasItsOwnLifetimeAndOneThatItRedirectsTo() {
    start(FASTLY);
    publish("/own", "own", "Cache-Control: s-maxage=600");
    publish("/story", "story");
    publish("/other", "other");
    origin.on("/comment", RawOrigin.response(303, "", "Location: /story#comment-1"));
    FakeCdn.Copy own = store("/own");
    FakeCdn.Copy story = store("/story");
    FakeCdn.Copy other = store("/other");

    Stream.of("/other", "/own", "/comment").forEach(path -> inlay.send("POST", path, "a=1"));

    settle(inlay, own, story);
    assertThat(other.isPurged()).isFalse();
  }

  @Test
  void aFloodOfPostsDoesNotPurgeTheSite() {
    start(BUNNY);
    FakeCdn.Copy untouched = storeA();
    origin.otherwise(seen -> RawOrigin.page("page", ANY_DEVICE, "Cache-Control: s-maxage=600"));
    List<FakeCdn.Copy> copies = IntStream.range(0, 150).mapToObj(n -> store("/" + n)).toList();

    IntStream.range(0, 150).forEach(n -> inlay.send("POST", "/" + n, "a=1"));

    settle(inlay, copies.get(19));
    assertThat(copies).filteredOn(FakeCdn.Copy::isPurged).hasSize(20);
    assertThat(untouched.isPurged()).isFalse();
  }

  @Test
  void aChangeOfSettingsThatAltersPagesPurgesThemAndARestartDoesNot() {
    start(FASTLY);
    FakeCdn.Copy copy = storeA();
    inlay.restart();
    reload("upstream: { timeout: 30s }");
    publish("/b", "b");
    FakeCdn.Copy marker = store("/b");
    inlay.purge("{'urls':['/b']}");
    settle(inlay, marker);
    assertThat(copy.isPurged()).isFalse();

    for (String change :
        List.of("pages: { hygiene: true }", "hosts: [news.example]", "pass-through: true")) {
      FakeCdn.Copy before = storeA();
      reload(change);
      settle(inlay, before);
    }
  }

  @Test
  void aChangeOfSettingsIsPurgedThoughARoundWasWaitingForAThread() {
    var settings = start(FASTLY).node().settings().cdn();
    FakeCdn.Copy copy = storeA();
    inlay.write("origin: " + origin.url());
    inlay.restart();
    try (CdnPurges earlier = purgesOn(Runnable::run)) {
      earlier.configure(settings, "old");
      tickUntil(earlier, () -> copy.isPurged() && earlier.snapshot().get(0).tags() == 0);
    }
    long before = copy.timesPurged();
    var threadIsFree = new CompletableFuture<Void>();
    CdnPurges purges = closing(purgesOn(threadIsFree::thenRun));
    purges.configure(settings, "old");
    purges.tick(clock.millis());

    purges.configure(settings, "new");
    threadIsFree.complete(null);

    tickUntil(purges, () -> copy.timesPurged() > before);
  }

  private CdnPurges purgesOn(Executor workers) {
    Stores stores = inlay.node().site().state().stores();
    return new CdnPurges(stores.purges(), stores.tables(), false, clock, workers);
  }

  private void tickUntil(CdnPurges purges, Callable<Boolean> done) {
    eventually()
        .until(
            () -> {
              clock.advance(Duration.ofSeconds(1));
              purges.tick(clock.millis());
              return done.call();
            });
  }

  private void reload(String line) {
    inlay.write("origin: " + origin.url() + "\n" + cdn.yaml() + "\n" + line);
    assertThat(inlay.node().reload()).isEmpty();
  }

  @Test
  void aCommandGetsTheTagsOnItsInputAndItsArgumentsAsTheyAre(@TempDir Path directory)
      throws IOException {
    Path script =
        Files.writeString(
            directory.resolve("purge"),
            "cd \"$1\"; echo \"$2\" >argument; cat >>tags; test -e works");
    start(
        "cdn: { kind: command, tag-header: Edge-Cache-Tag, command: [sh, '%s', '%s', '$(secret); *'] }"
            .formatted(script, directory));
    eventually().until(() -> forwarding(inlay).error().equals("exit status 1"));
    Files.createFile(directory.resolve("works"));
    settle(inlay);
    Files.delete(directory.resolve("tags"));
    publish("/a", "a", "Surrogate-Key: $(a)");
    Answer page = inlay.get("/a");

    inlay.purge("{'tags':['$(a)']}");

    eventually().until(() -> forwarding(inlay).calls().get("accepted") == 3);
    assertThat(Files.readAllLines(directory.resolve("tags")))
        .hasSize(2)
        .containsAnyOf(page.header("Edge-Cache-Tag").split(",", -1));
    assertThat(page.header("CDN-Cache-Control")).startsWith("max-age=14");
    assertThat(directory.resolve("argument")).hasContent("$(secret); *");
    assertThat(inlay.admin("GET", "/status.json", null).text()).doesNotContain("secret");
  }

  @Test
  void aCommandThatHangsIsStopped() {
    start("cdn: { kind: command, command: [sleep, 600], timeout: 100ms }");

    eventually().until(() -> forwarding(inlay).error().equals("stopped after 100ms"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          { kind: akamai }                                                    | cdn.kind: expected cloudflare, fastly
          { url: "http://127.0.0.1:1" }                                       | cdn.kind: missing
          varnish                                                             | cdn: expected
          { kind: varnish, url: "127.0.0.1:1" }                               | cdn.url: expected an http:// or https:// URL
          { kind: varnish, url: "http://me:secret@127.0.0.1:1" }              | cdn.url: expected an http:// or https:// URL
          { kind: varnish }                                                   | cdn.url: expected Varnish's address
          { kind: varnish, url: "http://my_varnish.invalid" }                 | cdn.url: expected an address, or a host name with no underscore
          { kind: fastly, zone: a, url: "http://127.0.0.1:1" }                | cdn.zone: unknown key
          { kind: bunny, zone: 1/../2, token: a, url: "http://127.0.0.1:1" }  | cdn.zone: expected the pull zone's number
          { kind: bunny, zone: 1, token: my secret, url: "http://127.0.0.1:1" } | cdn.token: expected an API token
          { kind: bunny, zone: 1, token: secret, url: "http://api.invalid" }  | cdn.url: expected https://
          { kind: command, command: purge --key secret }                      | cdn.command: expected a program and its arguments as a list
          """)
  void badSettingsAreNamedWithoutTheirSecrets(String cdn, String problem, @TempDir Path directory)
      throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("inlay.yaml"), "origin: " + origin.url() + "\ncdn: " + cdn);

    assertThatThrownBy(() -> Settings.read(file, Map.of(), Map.of()))
        .hasMessageContaining(problem)
        .hasMessageNotContaining("secret");
  }
}
