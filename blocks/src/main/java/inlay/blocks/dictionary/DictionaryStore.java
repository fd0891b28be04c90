package inlay.blocks.dictionary;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.Changes;
import inlay.blocks.store.Packed;
import inlay.blocks.store.PurgeSubject;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Tables;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Shares a site's dictionaries between its nodes, and keeps them across restarts. One hash holds
 * the list and each text. A change expects the list that it was based on, so nodes that build at
 * the same time agree on one result. No call blocks.
 */
public final class DictionaryStore {
  /** How long browsers may keep a dictionary. No stored page lives as long. */
  public static final Duration LIFETIME = Duration.ofDays(7);

  private static final int MAX_KEPT = 8;
  private static final String HASH = Tables.TRANSIENT + "dictionaries";
  private static final String LIST = "list";
  private static final int TEXT_FORMAT = 1;

  /**
   * Pages of one host that had all of a dictionary's text when the purge clock read {@code mark}.
   */
  public record Sources(String host, List<PurgeSubject> pages, long mark) {}

  private final Tables tables;
  private final Purges purges;
  private final InstantSource clock;

  /** Pages in memory can go on using a dictionary that has left the list. */
  private final Set<SiteDictionary> loaded =
      Collections.newSetFromMap(
          Caffeine.newBuilder()
              .executor(Runnable::run)
              .weakKeys()
              .<SiteDictionary, Boolean>build()
              .asMap());

  private volatile DictionaryList lastPublished = DictionaryList.EMPTY;
  private volatile Dictionaries known;
  private CompletableFuture<Dictionaries> reading;

  public DictionaryStore(Tables tables, Purges purges, InstantSource clock) {
    this.tables = tables;
    this.purges = purges;
    this.clock = clock;
    this.known = new Dictionaries(null, DictionaryList.EMPTY, List.of(), purges);
    this.reading = completedFuture(known);
  }

  public Dictionaries known() {
    return known;
  }

  /** Reads the store again. Callers share one read, and if it fails they get what was known. */
  public synchronized CompletableFuture<Dictionaries> refresh() {
    if (reading.isDone()) {
      reading =
          tables
              .get(HASH, List.of(LIST))
              .thenCompose(fields -> load(fields.get(LIST)))
              .handle(
                  (read, failure) -> {
                    known = failure == null ? read : known;
                    return known;
                  });
    }
    return reading;
  }

  private CompletableFuture<Dictionaries> load(@Nullable String stored) {
    Dictionaries old = known;
    if (stored == null && !old.all.isEmpty()) {
      // Redis has lost them, but browsers have not.
      return write(null, old.list, old.all, List.of()).thenApply(written -> old);
    }
    DictionaryList list =
        Optional.ofNullable(stored)
            .flatMap(text -> DictionaryList.unpack(decode(text)))
            .orElse(DictionaryList.EMPTY);
    List<String> unknown = list.ids().stream().filter(id -> old.withId(id).isEmpty()).toList();
    return (unknown.isEmpty()
            ? completedFuture(Map.<String, String>of())
            : tables.get(HASH, unknown))
        .thenApply(
            texts -> {
              List<SiteDictionary> all =
                  list.ids().stream()
                      .flatMap(id -> old.withId(id).or(() -> unpack(id, texts.get(id))).stream())
                      .toList();
              loaded.addAll(all);
              // With any of them damaged, the next build starts a new list.
              return all.size() == list.entries().size()
                  ? new Dictionaries(stored, list, all, purges)
                  : new Dictionaries(stored, DictionaryList.EMPTY, List.of(), purges);
            });
  }

  private static Optional<SiteDictionary> unpack(String id, @Nullable String text) {
    return Optional.ofNullable(text)
        .flatMap(packed -> Packed.read(TEXT_FORMAT, decode(packed), Packed.Reader::bytes))
        .map(SiteDictionary::new)
        .filter(dictionary -> dictionary.id().equals(id));
  }

  /**
   * Makes a dictionary the newest, or renews its sources if it already is. It changes nothing if
   * another node has written since {@code basis} was read.
   */
  public CompletableFuture<Dictionaries> publish(
      Dictionaries basis, SiteDictionary newest, Sources sources) {
    long now = clock.millis();
    List<DictionaryList.Entry> entries = new ArrayList<>(basis.list.entries());
    if (basis.list.ids().indexOf(newest.id()) != 0) {
      entries.removeIf(entry -> entry.id().equals(newest.id()));
      entries.add(0, new DictionaryList.Entry(newest.id(), now));
    }
    // A dictionary was last offered when the one before it in the list was built.
    int kept = 1;
    while (kept < Math.min(entries.size(), MAX_KEPT)
        && now - entries.get(kept - 1).builtAt() < LIFETIME.toMillis()) {
      kept++;
    }
    var list =
        new DictionaryList(
            entries.subList(0, kept),
            sources.host(),
            sources.pages(),
            now,
            purges.share(sources.mark()));
    lastPublished = list;
    return write(
            basis.stored,
            list,
            basis.withId(newest.id()).isPresent() ? List.of() : List.of(newest),
            entries.stream().skip(kept).map(DictionaryList.Entry::id).toList())
        .thenCompose(written -> refresh());
  }

  /** Whether this node was the last to find pages with all of the newest one's text. */
  public boolean wasCheckedHere(Dictionaries dictionaries) {
    return dictionaries.list.equals(lastPublished);
  }

  private CompletableFuture<Boolean> write(
      @Nullable String expected,
      DictionaryList list,
      List<SiteDictionary> added,
      List<String> removed) {
    var changes = new Changes().expect(HASH, LIST, expected).put(HASH, LIST, encode(list.pack()));
    for (SiteDictionary dictionary : added) {
      byte[] packed = new Packed.Writer().bytes(dictionary.text()).pack(TEXT_FORMAT);
      changes.put(HASH, dictionary.id(), encode(packed));
    }
    removed.forEach(id -> changes.remove(HASH, id));
    return tables.apply(changes);
  }

  /** Frees the working memory of each dictionary that was not used since the last call. */
  public void releaseIdle() {
    loaded.forEach(SiteDictionary::releaseIfIdle);
  }

  private static String encode(byte[] value) {
    return Base64.getEncoder().encodeToString(value);
  }

  private static byte[] decode(String value) {
    try {
      return Base64.getDecoder().decode(value);
    } catch (IllegalArgumentException damaged) {
      return new byte[0];
    }
  }
}
