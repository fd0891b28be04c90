package inlay.proxy.scenario;

import static inlay.proxy.testing.Eventually.eventually;
import static inlay.proxy.testing.RawOrigin.html;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.cache.PackedPages;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.RedisServer;
import inlay.proxy.testing.RegionPage;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Signed-in readers share their group's pages, each with their own values in them. */
class MembersTest extends MemberScenario {
  @Test
  void aPageIsSharedOnceTwoMembersWereGivenTheSame() {
    startForMembers();
    assertThat(read("ann", "/story").cacheStatus()).contains("detail=unconfirmed");
    assertThat(read("ann", "/story").cacheStatus()).contains("detail=unconfirmed");
    assertThat(read("bob", "/story").cacheStatus()).contains("; stored");
    for (String reader : List.of("cyd", "ann", "bob")) {
      Answer answer = read(reader, "/story");
      assertThat(answer.isHit()).isTrue();
      assertThat(answer.text()).isEqualTo(html(own(reader) + "story for gold"));
    }
    assertThat(origin.fetches("/story")).isEqualTo(3);
    assertThat(origin.fetches("/who")).isEqualTo(3);
    assertThat(read("dee", "/story").text()).isEqualTo(html(own("dee") + "story for free"));
    assertThat(inlay.get("/story").text()).isEqualTo(html("paywall"));
    assertThat(explain("/story")).contains("signed-in readers share: 1");
  }

  @Test
  void withoutAnAnnouncementEverySessionBypasses() {
    start();
    assertNeverShared("/story", reader -> "story for gold");
    assertThat(origin.fetches("/who")).isZero();
  }

  @Test
  void whatDifferedIsNamedByTheTextBeforeIt() {
    startForMembers();
    publish("/a", reader -> "<p class=credit>" + reader + "@mail.test</p>");
    assertNeverShared("/a", reader -> "<p class=credit>" + reader + "@mail.test</p>");
    assertThat(List.of(explain("/a"), inlay.admin("GET", "/check", null).text()))
        .allSatisfy(
            text ->
                assertThat(text).contains("<p class=credit>").doesNotContain("mail.test", "Hello"));
    assertThat(origin.last("/a").header("Inlay-Group")).as("it went as it came").isNull();

    publish("/a", reader -> "mended");
    clock.advance(Duration.ofMinutes(3));
    share("/a");
    assertThat(explain("/a")).doesNotContain("do not share");
  }

  @Test
  void aPurgeEndsASessionOnEveryNodeAndRedisHoldsNothingOfAMember() {
    RedisServer redis = closing(RedisServer.start());
    startForMembers("redis: " + redis.url());
    TestNode other = startForMembers("redis: " + redis.url());
    share("/story");
    eventually().until(() -> PackedPages.allIn(redis).contains("story for gold"));
    assertThat(other.get("/story", cookie("cyd")).isHit()).isTrue();
    assertThat(PackedPages.allIn(redis))
        .doesNotContain("Hello", "nonce-of", "id-ann", "id-bob", "session");

    groups.put("cyd", "free");

    inlay.purge("{'tags':['member-cyd'],'soft':true}");
    assertThat(read("cyd", "/story").text()).contains("story for free");
    eventually().until(() -> other.get("/story", cookie("cyd")).text().contains("story for free"));

    redis.kill();
    eventually().until(() -> read("ann", "/story").cacheStatus().contains("detail=session"));
  }

  @Test
  void aPurgeBeatsAnAnswerThatIsOnItsWay() {
    startForMembers();
    share("/story");
    CountDownLatch held = origin.hold("/who");
    CompletableFuture<Answer> during = inlay.getLater("/story", cookie("cyd"));
    origin.awaitFetches("/who", 3);
    groups.remove("cyd");
    inlay.purge("{'tags':['member-cyd']}");
    held.countDown();
    assertThat(during.join().text()).isEqualTo(html("paywall"));
    assertThat(read("cyd", "/story").text()).isEqualTo(html("paywall"));
  }

  @Test
  void aSignOutEndsTheSessionOnItsNodeEvenIfNoPurgeArrives() {
    startForMembers();
    share("/story");
    origin.on(
        "/out", RawOrigin.response(302, "", "Location: /", "Set-Cookie: session=; Max-Age=0"));
    groups.remove("ann");

    inlay.get("/out", cookie("ann"), "User-Agent: iPhone Mobile");

    assertThat(read("ann", "/story").text()).isEqualTo(html("paywall"));
  }

  @Test
  void anAnswerEndsAtItsMaxAge() {
    startForMembers();
    share("/story");
    groups.remove("ann");
    clock.advance(Duration.ofSeconds(600));
    assertThat(read("ann", "/story").text()).isEqualTo(html("paywall"));
  }

  @Test
  void aPageRenderedForAnotherGroupIsNotStoredForThisOne() {
    startForMembers();
    read("dee", "/hello");
    read("eve", "/hello");
    groups.putAll(Map.of("dee", "gold", "eve", "gold", "fay", "free"));
    read("dee", "/story");
    read("eve", "/story");
    assertThat(read("fay", "/story").text()).contains("story for free");
  }

  @Test
  void aPublishCostsTwoRendersHoweverManyPagesListIt() {
    startForMembers();
    var latest = new AtomicReference<>("old");
    List<String> paths = IntStream.range(0, 10).mapToObj(i -> "/s" + i).toList();
    for (String path : paths) {
      origin.on(
          path,
          request ->
              new RegionPage("post" + path, "common")
                  .text(own(readerOf(request)) + path)
                  .region("<ul>" + latest.get() + "</ul>", "list")
                  .response(headersFor(readerOf(request))));
      share(path);
    }
    latest.set("new");
    inlay.purge("{'tags':['list'],'expire':true}");
    for (int i = 0; i < paths.size(); i++) {
      String reader = List.of("ann", "bob", "cyd").get(i % 3);
      assertThat(read(reader, paths.get(i)).text())
          .contains(own(reader) + paths.get(i) + "<ul>new</ul>");
    }
    assertThat(paths.stream().mapToInt(origin::fetches).sum()).isEqualTo(2 * paths.size() + 2);
  }

  @Test
  void aPurgeOfThePageEndsTheAgreementAndAnExpiryDoesNot() {
    startForMembers();
    publish("/a", reader -> "a", "Surrogate-Key: a");
    share("/a");
    clock.advance(Duration.ofHours(2));
    assertThat(read("cyd", "/a").cacheStatus()).contains("; stored");
    inlay.purge("{'tags':['a']}");
    assertThat(read("cyd", "/a").cacheStatus()).contains("detail=unconfirmed");
  }

  @Test
  void pastItsShareOfWaitingRequestsASiteGivesMembersOnlyStoredPages() {
    startAlone(
        "limits: { connections: 12, drain-timeout: 200ms }",
        "sites: { sport: { hosts: [sport.example], origin: '%s' } }".formatted(origin.url()));
    read("ann", "/hello");
    share("/story");
    origin.on("/slow", RawOrigin.page("slow"));
    CountDownLatch held = origin.hold("/slow");
    var waiting = IntStream.range(0, 6).mapToObj(n -> inlay.getLater("/slow")).toList();
    inlay.awaitWaiters();

    assertThat(read("ann", "/story").isHit()).isTrue();
    assertThat(read("ann", "/other").status()).as("a page to render").isEqualTo(503);
    assertThat(read("cyd", "/story").status()).as("a session to ask about").isEqualTo(503);
    held.countDown();
    assertThat(waiting).allMatch(answer -> answer.join().status() == 200);
  }

  @Test
  void aCrowdOfMembersSharesTwoRenders() {
    startForMembers();
    List<String> crowd = IntStream.range(0, 20).mapToObj(i -> "m" + i + "x").toList();
    crowd.forEach(reader -> groups.put(reader, "gold"));
    crowd.forEach(reader -> read(reader, "/hello"));
    CountDownLatch held = origin.hold("/story");
    var pages = crowd.stream().map(reader -> inlay.getLater("/story", cookie(reader))).toList();
    inlay.awaitWaiters();
    held.countDown();
    for (int i = 0; i < crowd.size(); i++) {
      assertThat(pages.get(i).join().text()).isEqualTo(html(own(crowd.get(i)) + "story for gold"));
    }
    assertThat(origin.fetches("/story")).isEqualTo(2);
  }

  @Test
  void theGroupsOldPageCoversAFailingOriginUnlessItWasTakenDown() {
    startForMembers();
    share("/story");
    origin.on("/story", RawOrigin.response(500, "down"));
    inlay.purge("{'urls':['/story'],'expire':true}");
    assertThat(read("cyd", "/story").text()).isEqualTo(html(own("cyd") + "story for gold"));
    inlay.purge("{'urls':['/story']}");
    assertThat(read("cyd", "/story").status()).isEqualTo(500);
  }

  @Test
  void aMemberWithAnExceptionOrWithoutAValueGetsTheirOwnRender() {
    startForMembers();
    publish("/a", reader -> "a", "Surrogate-Key: comments-7");
    share("/a", "/story");
    groups.put("fay", "gold");
    answers.put("cyd", Map.of("except", List.of("comments-7")));
    answers.put("fay", Map.of("values", Map.of("nonce", nonce("fay"))));
    assertThat(read("cyd", "/a").cacheStatus()).contains("detail=unshared");
    assertThat(read("cyd", "/story").isHit()).isTrue();
    assertThat(read("fay", "/story").text()).isEqualTo(html(own("fay") + "story for gold"));
  }

  @Test
  void otherCookiesCountAsAnyReadersDo() {
    startForMembers();
    share("/story");
    assertThat(inlay.get("/story", "Cookie: _ga=1; session=cyd").isHit()).isTrue();
    for (String other : List.of("woocommerce_cart_hash=1", "unknown=1", "session=bob")) {
      assertThat(inlay.get("/story", "Cookie: session=cyd; " + other).cacheStatus())
          .contains("fwd=bypass");
      assertThat(origin.last("/story").header("Cookie")).isEqualTo("session=cyd; " + other);
    }
  }

  @Test
  void aMadeUpSessionWaitsInTheQueueAndIsAskedAboutOnce() {
    startForMembers("upstream: { bypasses: 1 }");
    CountDownLatch held = origin.hold("/who");
    var pages =
        IntStream.range(0, 4).mapToObj(i -> inlay.getLater("/story", cookie("x" + i))).toList();
    inlay.awaitWaiters();
    origin.awaitFetches("/who", 1);
    assertThat(inlay.snapshot().queue().running()).isEqualTo(1);
    assertThat(inlay.get("/story").text()).isEqualTo(html("paywall"));
    held.countDown();
    pages.forEach(page -> assertThat(page.join().text()).isEqualTo(html("paywall")));
    read("x0", "/story");
    assertThat(origin.fetches("/who")).isEqualTo(4);
  }

  @Test
  void sessionsThatTheOriginTurnsAwayDoNotKeepMembersFromTheCache() {
    startForMembers();
    share("/story");
    origin.on("/who", RawOrigin.response(403, "blocked"));
    read("junk", "/story");
    read("ann", "/hello");

    read("more-junk", "/story");

    assertThat(read("ann", "/story").isHit()).isTrue();
  }

  @Test
  void aLinkThatActsAndRedirectsActsOnce() {
    startForMembers();
    origin.on("/follow", RawOrigin.response(302, "", "Location: /story", NEVER));

    Answer answer = read("ann", "/follow");

    assertThat(answer.header("Location")).isEqualTo("/story");
    assertThat(answer.header("Cache-Control")).contains("private");
    assertThat(origin.fetches("/follow")).isEqualTo(1);
  }
}
