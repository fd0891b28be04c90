package inlay.proxy.purge;

import static inlay.blocks.store.Purges.UNTRUSTED;
import static inlay.blocks.store.Purges.Verdict.HARD;
import static inlay.blocks.store.Purges.Verdict.SOFT;
import static inlay.blocks.store.Purges.Verdict.VALID;
import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.sqlite.PendingPurges;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.proxy.testing.Databases;
import inlay.proxy.testing.TestClock;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class PurgeLogTest {
  private static final Purge PURGE = Purge.tags(List.of("post-1"));
  private static final PurgeSubject STORY =
      new PurgeSubject("n.example", "/story", List.of("post-1"));
  private static final PurgeSubject OTHER =
      new PurgeSubject("n.example", "/other", List.of("post-2"));

  private final TestClock clock = new TestClock();
  @RegisterExtension final Databases databases = new Databases();
  private final Journal journal = databases.journal("shared");
  private final List<PurgeLog> started = new ArrayList<>();

  /**
   * One node's connection to a journal. Its reads or appends can fail, and it can be switched to
   * another journal.
   */
  private static final class FlakyJournal implements Journal {
    volatile Journal journal;
    volatile boolean readsFail;
    volatile boolean appendsFail;
    volatile boolean readsStall;

    FlakyJournal(Journal journal) {
      this.journal = journal;
    }

    @Override
    public CompletableFuture<Position> append(byte[] entry) {
      return appendsFail
          ? CompletableFuture.failedFuture(new IOException("appendsFail"))
          : journal.append(entry);
    }

    @Override
    public CompletableFuture<Batch> read(Position after, Duration patience) {
      boolean failedAtFirst = readsFail;
      return journal
          .read(after, Duration.ofMillis(10))
          .thenApply(batch -> readsStall ? new Batch(after, List.of(), after.number()) : batch)
          .thenCompose(
              batch ->
                  failedAtFirst || readsFail
                      ? CompletableFuture.failedFuture(new IOException("readsFail"))
                      : CompletableFuture.completedFuture(batch));
    }
  }

  private PurgeLog node(String name, Journal link) {
    var log = new PurgeLog(link, disk(name), clock);
    started.add(log);
    log.start(Duration.ofDays(1));
    return log;
  }

  private PendingPurges disk(String name) {
    return new PendingPurges(databases.named(name));
  }

  @AfterEach
  void stop() {
    started.forEach(PurgeLog::close);
  }

  @Test
  void aPurgeTakesEffectOnceOnEveryNode() {
    PurgeLog a = node("a", journal);
    PurgeLog b = node("b", new FlakyJournal(journal));
    List<AppliedPurge> applied = new CopyOnWriteArrayList<>();
    a.onApplied(applied::add);
    b.onApplied(applied::add);
    long beforeOnA = a.now();
    long beforeOnB = b.now();

    assertThat(a.submit(PURGE).join()).isTrue();
    long afterOnA = a.now();
    assertThat(a.since(beforeOnA, STORY)).isEqualTo(HARD);
    assertThat(a.since(beforeOnA, OTHER)).isEqualTo(VALID);
    eventually().until(() -> applied.size() == 2);
    assertThat(applied)
        .extracting(AppliedPurge::purge, AppliedPurge::submitted, AppliedPurge::lag)
        .containsOnly(tuple(PURGE, clock.instant(), Duration.ZERO));
    assertThat(b.since(beforeOnB, STORY)).isEqualTo(HARD);
    assertThat(b.since(b.adopt(a.share(beforeOnA)), STORY)).isEqualTo(HARD);
    assertThat(b.since(b.adopt(a.share(afterOnA)), STORY)).isEqualTo(VALID);
    assertThat(a.now()).isEqualTo(afterOnA);
  }

  @Test
  void aNewNodeJudgesSharedPagesByPurgesFromBeforeItStarted() {
    PurgeLog a = node("a", journal);
    Position fetched = a.share(a.now());
    a.submit(PURGE).join();
    PurgeLog b = node("b", new FlakyJournal(journal));
    assertThat(b.since(b.adopt(fetched), STORY)).isEqualTo(HARD);
    assertThat(b.since(b.adopt(fetched), OTHER)).isEqualTo(VALID);
    assertThat(b.since(b.adopt(Position.NOWHERE), OTHER)).isEqualTo(HARD);
  }

  @Test
  @Timeout(60)
  void aNodeDoesNotWaitAtStartForAJournalThatHasFailed() {
    var link = new FlakyJournal(journal);
    link.readsFail = true;
    assertThat(node("a", link).disconnectedSince()).isEqualTo(clock.millis());
  }

  @Test
  void aDisconnectedNodeTrustsNoSharedPageAndThenCatchesUp() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", new FlakyJournal(journal));
    PurgeLog b = node("b", link);
    link.readsFail = true;
    eventually().until(() -> b.disconnectedSince() == clock.millis());
    long fetchedWhileDisconnected = b.now();
    a.submit(PURGE).join();
    assertThat(b.adopt(a.share(a.now()))).isEqualTo(UNTRUSTED);

    link.readsFail = false;
    eventually().until(() -> b.disconnectedSince() == 0);
    assertThat(b.since(fetchedWhileDisconnected, STORY)).isEqualTo(HARD);
    assertThat(b.since(fetchedWhileDisconnected, OTHER)).isEqualTo(VALID);
  }

  @Test
  void whatWasFetchedBeforeTheFirstContactIsJudgedByTheWholeLog() {
    node("b", journal).submit(PURGE).join();
    var link = new FlakyJournal(journal);
    link.readsFail = true;
    PurgeLog a = node("a", link);
    long early = a.now();
    assertThat(a.since(early, OTHER)).isEqualTo(VALID);
    assertThat(a.share(early)).isEqualTo(Position.NOWHERE);
    link.readsFail = false;
    eventually().until(() -> a.disconnectedSince() == 0);
    assertThat(a.since(early, OTHER)).isEqualTo(SOFT);
    assertThat(a.since(early, STORY)).isEqualTo(HARD);
  }

  @Test
  void aPurgeThatTheJournalRefusesAppliesHereAndOutlivesARestart() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    PurgeLog b = node("b", new FlakyJournal(journal));
    long beforeOnA = a.now();
    long beforeOnB = b.now();
    link.appendsFail = true;
    assertThat(a.submit(PURGE).join()).isFalse();
    disk("as-a-crash-leaves-it").write(disk("a").load().join(), List.of()).join();
    assertThat(a.since(beforeOnA, STORY)).isEqualTo(HARD);
    assertThat(a.pending()).isEqualTo(1);
    assertThat(a.adopt(b.share(beforeOnB))).isEqualTo(UNTRUSTED);

    PurgeLog again = node("as-a-crash-leaves-it", new FlakyJournal(journal));
    eventually().until(() -> b.since(beforeOnB, STORY) == HARD && again.pending() == 0);
    assertThat(b.since(beforeOnB, OTHER)).isEqualTo(VALID);
    again.close();
    assertThat(new PurgeLog(journal, disk("as-a-crash-leaves-it"), clock).pending()).isZero();
  }

  @Test
  void aPurgeThatCannotBeReadBackStillAppliesHere() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    long before = a.now();
    link.readsFail = true;
    assertThat(a.submit(PURGE).join()).isTrue();
    assertThat(a.since(before, STORY)).isEqualTo(HARD);
    assertThat(a.pending()).isZero();
    link.readsFail = false;
    eventually().until(() -> a.disconnectedSince() == 0);
    assertThat(a.since(a.adopt(a.share(before)), STORY)).isEqualTo(HARD);
  }

  @Test
  void aPurgeThatIsSlowToBeReadBackIsAppliedDirectlyAtItsDeadline() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    long before = a.now();
    link.readsStall = true;
    CompletableFuture<Boolean> submitted = a.submit(PURGE);
    eventually()
        .until(
            () -> {
              clock.advance(Duration.ofMillis(250));
              return submitted.isDone();
            });
    assertThat(submitted.join()).isTrue();
    assertThat(a.since(before, STORY)).isEqualTo(HARD);
    assertThat(a.disconnectedSince()).isZero();
    assertThat(a.adopt(a.share(before))).isEqualTo(UNTRUSTED);
  }

  @Test
  void aPurgeAcknowledgedByTheOldMasterReachesANodeAlreadyOnTheNew() {
    var link = new FlakyJournal(journal);
    var promoted = databases.journal("promoted");
    PurgeLog late = node("late", link);
    PurgeLog early = node("early", new FlakyJournal(promoted));
    long onLate = late.now();
    long onEarly = early.now();
    assertThat(late.submit(PURGE).join()).isTrue();

    link.journal = promoted;
    eventually().until(() -> early.since(onEarly, STORY) == HARD);
    assertThat(early.since(onEarly, OTHER)).isEqualTo(VALID);
    assertThat(late.since(onLate, OTHER)).isEqualTo(SOFT);
    assertThat(late.tagsSince(onLate, STORY.tags())).isTrue();
    assertThat(late.tagsSince(onLate, OTHER.tags())).isFalse();
  }

  @Test
  void aRepeatSparesWhatWasFetchedOrPushedSinceThePurgeWasFirstRead() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    a.submit(PURGE).join();
    long since = a.now();
    for (int i = 0; i < 6; i++) {
      switchTo(databases.journal("promoted" + i), link, a);
    }
    assertThat(a.since(since, STORY)).isEqualTo(SOFT);
    assertThat(a.tagsSince(since, STORY.tags())).isFalse();
  }

  @Test
  void aPurgeIsOnDiskWhenItIsAcknowledgedAndIsRepeatedOnlyInAnotherEpoch() {
    PurgeLog a = node("a", new FlakyJournal(journal));
    a.submit(PURGE).join();
    disk("as-a-crash-leaves-it").write(disk("a").load().join(), List.of()).join();
    assertThat(node("as-a-crash-leaves-it", new FlakyJournal(journal)).pending()).isZero();
    assertThat(journal.read(Position.NOWHERE, Duration.ZERO).join().entries()).hasSize(1);

    Journal flushed = databases.journal("flushed");
    PurgeLog b = node("b", new FlakyJournal(flushed));
    long before = b.now();
    node("as-a-crash-leaves-it", new FlakyJournal(flushed));
    eventually().until(() -> b.since(before, STORY) == HARD);
    assertThat(b.since(before, OTHER)).isEqualTo(VALID);
  }

  @Test
  void aPurgeReachesOtherNodesWhileTheDiskIsSyncedAndIsAnsweredAfterwards(@TempDir Path directory)
      throws IOException {
    var synced = new AtomicReference<>(CompletableFuture.completedFuture(true));
    var syncing = new CompletableFuture<Boolean>();
    Executor afterSync =
        task -> {
          synced.get().thenRunAsync(task);
          if (!synced.get().isDone()) {
            syncing.complete(true);
          }
        };
    try (var slowDisk = new StateDatabase(directory, afterSync);
        var a = new PurgeLog(new FlakyJournal(journal), new PendingPurges(slowDisk), clock)) {
      a.start(Duration.ofDays(1));
      PurgeLog b = node("b", new FlakyJournal(journal));
      long before = b.now();
      synced.set(new CompletableFuture<>());
      CompletableFuture<Boolean> first = a.submit(PURGE);
      syncing.join();
      CompletableFuture<Boolean> second = a.submit(Purge.tags(OTHER.tags()));
      try {
        eventually().until(() -> b.since(before, STORY) == HARD && b.since(before, OTHER) == HARD);
        assertThat(List.of(first, second)).noneMatch(CompletableFuture::isDone);
      } finally {
        synced.get().complete(true);
      }
      assertThat(first.join() && second.join()).isTrue();
    }
  }

  @Test
  void aPurgeIsLoggedOnceItsPreparationIsReadyAndIsAnsweredOnceThatHasEnded() {
    PurgeLog a = node("a", journal);
    var ready = new CompletableFuture<Runnable>();
    var ended = new CompletableFuture<Boolean>();
    a.beforeEachPurge(
        (purge, onReady) -> {
          ready.complete(onReady);
          return ended;
        });
    long before = a.now();

    CompletableFuture<Boolean> answer = a.submit(PURGE);
    assertThat(journal.read(Position.NOWHERE, Duration.ZERO).join().entries()).isEmpty();
    ready.join().run();
    eventually().until(() -> a.since(before, STORY) == HARD);
    assertThat(answer).isNotDone();

    ended.completeExceptionally(new IOException("the disk is full"));
    assertThatThrownBy(answer::join).hasMessageContaining("the disk is full");
  }

  @Test
  void aLocalJournalIsTheOnlyCopyOfItsPurges() {
    node("a", journal).submit(PURGE).join();
    assertThat(disk("a").load().join()).isEmpty();
  }

  @Test
  void aPageSharedInTheNewEpochBeforeANodeArrivedIsNotTrustedThere() {
    var link = new FlakyJournal(journal);
    Journal promoted = databases.journal("promoted");
    PurgeLog early = node("early", new FlakyJournal(promoted));
    PurgeLog late = node("late", link);
    Position fetched = early.share(early.now());
    long before = late.now();
    node("never-arrives", new FlakyJournal(journal)).submit(PURGE).join();
    eventually().until(() -> late.since(before, STORY) == HARD);
    switchTo(promoted, link, late);
    assertThat(late.adopt(fetched)).isEqualTo(UNTRUSTED);
    eventually().until(() -> late.since(late.adopt(early.share(early.now())), STORY) == VALID);
  }

  @Test
  void purgesThatAreNoLongerKeptCostOnlyANodeThatMissedThemItsPages() {
    List<FlakyJournal> links = Stream.generate(() -> new FlakyJournal(journal)).limit(3).toList();
    PurgeLog sender = node("sender", links.get(0));
    PurgeLog follower = node("follower", links.get(1));
    PurgeLog cutOff = node("cut-off", links.get(2));
    links.get(2).readsFail = true;
    eventually().until(() -> cutOff.disconnectedSince() != 0);
    long onCutOff = cutOff.now();
    for (int i = 0; i < 6; i++) {
      sender.submit(manyTags(1_000, i + "t".repeat(1_000))).join();
    }
    assertThat(disk("sender").load().join().values().stream().mapToInt(row -> row.length).sum())
        .isLessThan(2 << 20);
    eventually().until(() -> follower.share(follower.now()).number() == 6);
    long onFollower = follower.now();

    Journal flushed = databases.journal("flushed");
    switchTo(flushed, links.get(0), sender);
    switchTo(flushed, links.get(1), follower);
    switchTo(flushed, links.get(2), cutOff);
    assertThat(follower.since(onFollower, OTHER)).isEqualTo(SOFT);
    assertThat(cutOff.since(onCutOff, OTHER)).isEqualTo(HARD);
  }

  @Test
  void purgesOlderThanAnyPageAreForgotten() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    a.submit(PURGE).join();
    clock.advance(Duration.ofDays(5));
    Journal flushed = databases.journal("flushed");
    switchTo(flushed, link, a);
    assertThat(PurgedTags.read(flushed).lastPurged()).isEmpty();
    eventually().until(() -> disk("a").load().join().size() == 1);
  }

  @Test
  void aClockThatIsCorrectedLosesNoPurgeAndDoesNotLengthenAnOutage() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    clock.advance(Duration.ofHours(1));
    long whileFast = a.now();
    link.readsFail = true;
    eventually().until(() -> a.disconnectedSince() == clock.millis());
    clock.advance(Duration.ofHours(-1));
    long corrected = clock.millis();
    assertThat(a.disconnectedSince()).isEqualTo(corrected);
    clock.advance(Duration.ofMinutes(1));
    assertThat(a.disconnectedSince()).isEqualTo(corrected);
    a.submit(PURGE).join();
    assertThat(a.since(whileFast, STORY)).isEqualTo(HARD);
  }

  /** Returns once the node has repeated its purges there and read them back. */
  private static void switchTo(Journal next, FlakyJournal link, PurgeLog node) {
    String epoch = next.read(Position.NOWHERE, Duration.ZERO).join().after().epoch();
    link.journal = next;
    link.readsFail = false;
    eventually().until(() -> node.adopt(new Position(epoch, Long.MAX_VALUE)) != UNTRUSTED);
  }

  @Test
  void tooManyPendingPurgesWidenToEverything() {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    PurgeLog b = node("b", new FlakyJournal(journal));
    long before = b.now();
    link.appendsFail = true;
    a.submit(PURGE).join();
    for (int i = 0; i < 6; i++) {
      a.submit(manyTags(1_000, i + "t".repeat(1_000))).join();
    }
    assertThat(disk("a").load().join().values().stream().mapToInt(entry -> entry.length).sum())
        .isLessThan(4 << 20);
    link.appendsFail = false;
    eventually().until(() -> b.since(before, STORY) == HARD && a.pending() == 0);
  }

  @Test
  void aFloodIsRefusedAndWhatWasTakenIsKeptOnClosing() {
    var stuck =
        new Journal() {
          @Override
          public CompletableFuture<Position> append(byte[] entry) {
            return new CompletableFuture<>();
          }

          @Override
          public CompletableFuture<Batch> read(Position after, Duration patience) {
            return journal.read(after, patience);
          }
        };
    PurgeLog a = node("a", stuck);
    Purge large = manyTags(10_000, "t");
    var submitted = IntStream.range(0, 10).mapToObj(i -> a.submit(large)).toList();
    assertThatThrownBy(submitted.get(9)::join).hasCauseInstanceOf(RejectedExecutionException.class);
    a.close();
    assertThat(submitted.get(0).join()).isFalse();
    assertThat(new PurgeLog(journal, disk("a"), clock).pending()).isEqualTo(9);
  }

  @Test
  void anEntryFromALaterReleasePurgesEverything() {
    PurgeLog a = node("a", journal);
    long before = a.now();
    journal.append(new byte[] {2, 0, 0}).join();
    eventually().until(() -> a.since(before, OTHER) == HARD);
  }

  @Test
  void aPendingPurgeFromALaterReleaseStopsTheStartAndIsKept() {
    disk("a").write(Map.of(1L, new byte[] {2, 0, 0}), List.of()).join();
    assertThatThrownBy(() -> node("a", journal)).hasMessageContaining("unknown format 2");
    assertThat(disk("a").load().join()).hasSize(1);
  }

  @Test
  void aPurgeThatNeitherJournalNorDiskTakesAppliesHereAndFails() throws IOException {
    var link = new FlakyJournal(journal);
    PurgeLog a = node("a", link);
    long before = a.now();
    link.appendsFail = true;
    databases.named("a").close();
    assertThatThrownBy(a.submit(PURGE)::join).hasMessageContaining("state-dir cannot be written");
    assertThat(a.since(before, STORY)).isEqualTo(HARD);
  }

  @Test
  void aPurgeThatOnlyRedisHasAppliesEverywhereAndFails() throws IOException {
    PurgeLog a = node("a", new FlakyJournal(journal));
    PurgeLog b = node("b", new FlakyJournal(journal));
    long beforeOnA = a.now();
    long beforeOnB = b.now();
    databases.named("a").close();

    assertThatThrownBy(a.submit(PURGE)::join).hasMessageContaining("state-dir cannot be written");

    assertThat(a.since(beforeOnA, STORY)).isEqualTo(HARD);
    eventually().until(() -> b.since(beforeOnB, STORY) == HARD);
  }

  @Test
  void formatOneStaysReadable() throws IOException {
    byte[] stored =
        HexFormat.of()
            .parseHex(
                "01 0000000000000001 0000000000000002 00000000000f4240 01 00000006".replace(" ", "")
                    + "5500016800012f"
                    + "54000174"
                    + "50000000012f"
                    + "48000168"
                    + "52000000012e"
                    + "45");
    PurgeLogEntry entry = PurgeLogEntry.decode(stored);
    assertThat(entry.id()).isEqualTo(new UUID(1, 2));
    assertThat(entry.submitted()).isEqualTo(Instant.ofEpochSecond(1));
    assertThat(Keys.shown(entry.purge()))
        .isEqualTo("soft url h/, tag t, prefix /, host h, pattern ., everything");
    assertThat(entry.loggedAt()).isEmpty();
    assertThat(entry.encode()).isEqualTo(stored);

    byte[] repeat =
        HexFormat.of().parseHex(HexFormat.of().formatHex(stored) + "000165" + "0000000000000007");
    assertThat(PurgeLogEntry.decode(repeat).loggedAt()).containsExactly(new Position("e", 7));
    assertThat(PurgeLogEntry.decode(repeat).encode()).isEqualTo(repeat);
  }

  private static Purge manyTags(int count, String stem) {
    return Purge.tags(IntStream.range(0, count).mapToObj(i -> stem + i).toList());
  }
}
