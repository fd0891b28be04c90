package inlay.blocks.fragment;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.toMap;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.Digest;
import inlay.blocks.store.Failures;
import inlay.blocks.store.Position;
import inlay.blocks.store.Purges;
import inlay.blocks.store.UnversionedPush;
import inlay.blocks.store.replica.Replica;
import inlay.blocks.store.replica.ReplicatedTable;
import inlay.blocks.store.replica.ReplicatedTable.Spec;
import inlay.blocks.store.replica.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiPredicate;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Pushed fragments as they are stored. A purge of a tag is stored too, with its time, and hides the
 * pushes from before it. So it holds for a push that its node has never seen, and it does not
 * depend on the purge log, which can be lost.
 */
public final class PushStore {
  static final String KEY_PREFIX = "push:";
  private static final long MAX_BYTES = 256 << 20;
  private static final Spec PUSHES = new Spec("pushes", 32, Long.MAX_VALUE);
  private static final Spec PURGED_TAGS = new Spec("purged-tags", 500, 200_000);
  private static final int MAX_WAITING = 1_000;
  private static final int TAG_KEY_LENGTH = 24;
  private static final int MAX_UNSAVED_PURGES = 10_000;

  /** The prefix of the tags with which Inlay renews its own lists. They hide no push. */
  private static final String OWN_TAGS = "inlay:";

  private final ReplicatedTable pushes;
  private final ReplicatedTable purgedTags;
  private final InstantSource clock;
  private final long maxBytes;

  /** The times of purges that {@code state.db} did not take, by tag key. */
  private final Cache<String, Long> unsavedPurges =
      Caffeine.newBuilder().maximumSize(MAX_UNSAVED_PURGES).build();

  private final Map<String, CompletableFuture<Boolean>> lastWrites = new ConcurrentHashMap<>();
  private final Semaphore waiting = new Semaphore(MAX_WAITING);
  private volatile boolean inUse;

  public PushStore(Replica replica, InstantSource clock) {
    this(replica, clock, MAX_BYTES);
  }

  PushStore(Replica replica, InstantSource clock, long maxBytes) {
    this.pushes = replica.table(PUSHES);
    this.purgedTags = replica.table(PURGED_TAGS);
    this.clock = clock;
    this.maxBytes = maxBytes;
  }

  /** Says that the site has a pushed block. Other sites' purges are not worth storing. */
  public void markInUse() {
    inUse = true;
  }

  /**
   * Hides the pushes so far that have one of these tags, and completes once that is on disk.
   *
   * @param onShared is run earlier, if Redis takes the purge: from then on no node reads those
   *     pushes
   */
  public CompletableFuture<?> purge(List<String> tags, Runnable onShared) {
    if (!inUse) {
      return completedFuture(true);
    }
    long expires = clock.millis() + Replica.DELETIONS_KEPT.toMillis();
    var began = new AtomicLong(Long.MAX_VALUE);
    // A purge that was stored since this one began serves for both, so a burst does not contend.
    ReplicatedTable.Edit edit =
        (key, old, time) ->
            old.time() >= began.accumulateAndGet(time, Math::min)
                ? old
                : Versioned.of("", time, expires);
    List<String> keys = tagKeys(tags.stream().filter(tag -> !tag.startsWith(OWN_TAGS)).toList());
    return purgedTags
        .writeOrQueue(keys, edit, onShared)
        .exceptionally(
            failure -> {
              long time = began.get() == Long.MAX_VALUE ? clock.millis() * 1000 : began.get() - 1;
              keys.forEach(key -> unsavedPurges.put(key, time));
              throw new RejectedExecutionException(
                  Purges.NOT_SAVED + ": " + Failures.reason(failure));
            });
  }

  /** Deletes the pushes that purges hide, after which those purges may be forgotten. It blocks. */
  public void erasePurged() {
    pushes.forEachBatch(
        keys ->
            pushes
                .read(keys)
                .join()
                .forEach(
                    (key, push) -> {
                      inUse = true;
                      if (push.hasValue() && unlessPurged(push).join().isEmpty()) {
                        pushes
                            .writeOrQueue(
                                List.of(key),
                                (same, old, time) -> old.equals(push) ? old.revised("") : old)
                            .join();
                      }
                    }));
  }

  /**
   * Takes pushes as releases stored them before they were replicated.
   *
   * @param purgedAfter whether the purge log has a purge of one of some tags after a position
   */
  public CompletableFuture<?> importPushes(
      List<UnversionedPush> old, BiPredicate<Position, List<String>> purgedAfter) {
    Map<String, Versioned> values = new HashMap<>();
    for (UnversionedPush row : old) {
      StoredFragment.unpack(row.value())
          .ifPresent(
              push -> {
                boolean gone =
                    push.until() == 0 || purgedAfter.test(push.position(), push.subject().tags());
                values.put(
                    row.key().substring(KEY_PREFIX.length()),
                    new Versioned(
                        gone ? "" : encode(push),
                        push.madeAt() * 1000,
                        gone ? 1 : 0,
                        push.version(),
                        push.version() != Versioned.NO_RANK,
                        Math.max(row.expires(), push.until())));
              });
    }
    return pushes.merge(values);
  }

  /** Takes a purge that such a release had yet to send to the purge log. */
  public CompletableFuture<?> importPurge(List<String> tags, Instant submitted) {
    long expires = clock.millis() + Replica.DELETIONS_KEPT.toMillis();
    var purge = Versioned.of("", submitted.toEpochMilli() * 1000 + 1, expires);
    return purgedTags.merge(tagKeys(tags).stream().collect(toMap(key -> key, key -> purge)));
  }

  void listen(ReplicatedTable.Listener toPushes, ReplicatedTable.Listener toTagKeys) {
    pushes.listen(toPushes);
    purgedTags.listen(toTagKeys);
  }

  CompletableFuture<Optional<StoredFragment>> read(String key) {
    return pushes
        .read(List.of(key))
        .thenCompose(found -> unlessPurged(found.getOrDefault(key, Versioned.NONE)));
  }

  /** Stores a fragment, or its deletion if there is none. */
  CompletableFuture<PushResult> write(
      String key, Optional<StoredFragment> fragment, OptionalLong version, Duration maxAge) {
    String value = fragment.map(PushStore::encode).orElse("");
    long now = clock.millis();
    var outdated = new AtomicBoolean();
    LongFunction<ReplicatedTable.Edit> edit =
        bytes ->
            (same, old, time) -> {
              long rank = now < old.expires() ? old.rank() : Versioned.NO_RANK;
              outdated.set(version.isPresent() && version.getAsLong() <= rank);
              if (outdated.get()) {
                return old;
              }
              boolean grows = old.equals(Versioned.NONE) || value.length() > old.value().length();
              if (grows && bytes + value.length() > maxBytes) {
                throw new RejectedExecutionException(
                    "a site holds at most " + (maxBytes >> 20) + " MB of pushed fragments");
              }
              // It is kept for as long as the value that it replaces, which could otherwise return.
              long expires = Math.max(old.expires(), now + maxAge.toMillis());
              return new Versioned(
                  value, time, 0, version.orElse(rank), version.isPresent(), expires);
            };
    return inTurn(
            key,
            () ->
                pushes
                    .bytes()
                    .thenCompose(bytes -> pushes.writeOrQueue(List.of(key), edit.apply(bytes))))
        .handle(
            (notInRedis, failure) -> {
              if (failure != null) {
                return new PushResult.NotStored(Failures.reason(failure));
              }
              return outdated.get()
                  ? new PushResult.Outdated()
                  : notInRedis
                      .<PushResult>map(PushResult.Queued::new)
                      .orElse(new PushResult.Stored());
            });
  }

  /** Runs this node's writes of one key in order, so that they do not contend with each other. */
  private <T> CompletableFuture<T> inTurn(String key, Supplier<CompletableFuture<T>> write) {
    if (!waiting.tryAcquire()) {
      return failedFuture(
          new RejectedExecutionException(MAX_WAITING + " pushes are waiting already"));
    }
    var ended = new CompletableFuture<Boolean>();
    return requireNonNullElse(lastWrites.put(key, ended), completedFuture(true))
        .thenCompose(before -> write.get())
        .whenComplete(
            (result, failure) -> {
              waiting.release();
              lastWrites.remove(key, ended);
              ended.complete(true);
            });
  }

  /** A tag may be any text of any length, so its key is a digest. */
  static List<String> tagKeys(List<String> tags) {
    return tags.stream().map(tag -> Digest.hex(tag).substring(0, TAG_KEY_LENGTH)).toList();
  }

  private CompletableFuture<Optional<StoredFragment>> unlessPurged(Versioned push) {
    Optional<StoredFragment> fragment =
        StoredFragment.unpack(Base64.getDecoder().decode(push.value()));
    List<String> keys = tagKeys(fragment.map(found -> found.subject().tags()).orElse(List.of()));
    return purgedTags
        .read(keys)
        .thenApply(
            purges ->
                Stream.concat(
                    purges.values().stream().map(Versioned::time),
                    unsavedPurges.getAllPresent(keys).values().stream()))
        .thenApply(
            times -> times.allMatch(time -> time < push.time()) ? fragment : Optional.empty());
  }

  private static String encode(StoredFragment fragment) {
    return Base64.getEncoder().encodeToString(fragment.pack());
  }
}
