package inlay.proxy.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.FairShares;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.cache.CacheLookup.Absent;
import inlay.proxy.cache.CacheLookup.Fresh;
import inlay.proxy.cache.CacheLookup.Servable;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Variant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The only way to ask whether a stored page may be served, and to read or write the tiers.
 *
 * <p>A fetch takes a {@link Ticket} before it starts, and ends in {@link #commit}, {@link #evict}
 * or {@link #backOff}. An entry is judged by the purges since its ticket, so a purge beats a fetch
 * that was already under way. A commit that memory refuses goes to no other tier either.
 *
 * <p>Each reading of the settings has its own instance over the same tiers. An entry with another
 * {@code configHash} counts as softly purged, so a reload empties nothing. Every method may be
 * called from any thread, and none waits for I/O.
 */
public final class PageCache {
  private static final int HOTTEST_URLS = 1_000;

  private final MemoryTier memory;
  private final Invalidations invalidations;
  private final EntryJudge judge;
  private final RegionRenewer regions;
  private final Optional<SecondTier> second;
  private final Purges purges;
  private final InstantSource clock;
  private final String configHash;

  public PageCache(
      MemoryTier memory,
      Optional<SecondTier> second,
      Purges purges,
      InstantSource clock,
      String configHash) {
    this.memory = memory;
    this.invalidations = memory.invalidations();
    this.judge = new EntryJudge(purges, invalidations, configHash);
    this.regions = new RegionRenewer(memory, purges, clock, configHash);
    this.second = second;
    this.purges = purges;
    this.clock = clock;
    this.configHash = configHash;
  }

  /** Looks in memory, and counts as a use of the entry. */
  public CacheLookup lookup(CacheKey key, RequestHead request, long now) {
    CacheEntry entry = memory.get(key, request);
    if (entry == null) {
      return absent(key);
    }
    entry.hit(now);
    return judge.lookup(entry, request, now);
  }

  /** As {@link #lookup}, but it counts as no use. */
  public CacheLookup peek(CacheKey key, RequestHead request) {
    return memory
        .peek(key, request)
        .map(entry -> judge.lookup(entry, request, clock.millis()))
        .orElseGet(() -> absent(key));
  }

  private CacheLookup absent(CacheKey key) {
    List<String> variesBy = memory.variesBy(key);
    return new Absent(
        variesBy.isEmpty() ? Absent.Cause.NOT_STORED : Absent.Cause.OTHER_VARIANT, variesBy);
  }

  /** The seconds for which an entry stays fresh; negative once it is stale. */
  public long ttlSeconds(CacheEntry entry, long now) {
    return Math.floorDiv(judge.expiry(entry.freshness()) - now, 1_000);
  }

  /**
   * The entry that may be served if the origin fails or is slow, less any region that is
   * hard-purged.
   */
  public Optional<CacheEntry> staleIfError(CacheKey key, RequestHead request) {
    return memory
        .peek(key, request)
        .filter(entry -> entry.allowsStaleIfError(clock.millis()))
        .flatMap(
            entry ->
                judge.verdict(entry) == Verdict.HARD
                    ? regions.withoutPurged(entry)
                    : Optional.of(entry));
  }

  /**
   * Another page whose fetch should bring all that the ticket's page lacks. After that fetch,
   * {@link #load} is worth another try.
   */
  public Optional<CacheEntry> sourceOfRegions(Ticket ticket) {
    return regions.source(ticket);
  }

  /** Names the fetches that a request may share. Devices share them while they share a page. */
  public String lockId(CacheKey key, RequestHead request, List<String> variesBy) {
    return memory.peek(key, request).map(CacheEntry::key).orElse(key).id()
        + Variant.of(request, variesBy).id();
  }

  /** Whether a purge of any strength, or a change of settings, has come since the entry's fetch. */
  public boolean isPurged(CacheEntry entry) {
    return judge.verdict(entry) != Verdict.VALID;
  }

  /** Whether lifetimes are being cut short because the purge log cannot be read. */
  public boolean isDisconnected() {
    return purges.disconnectedSince() != 0;
  }

  public Ticket ticket(CacheKey key, RequestHead request) {
    return new Ticket(key, request, purges.now(), System.nanoTime());
  }

  /**
   * Whether a fetch that is under way can still bring a page for a request that arrives now. A new
   * page's tags are not known until it arrives, so then any purge of a tag rules it out. An
   * invalidation does not, or anyone could stop requests from sharing a fetch; {@link #mayShare}
   * sees to those that it concerns.
   */
  public boolean isStillValid(Ticket fetch) {
    Optional<List<String>> tags =
        memory.peek(fetch.key(), fetch.request()).map(entry -> entry.response().tags());
    return purges.since(fetch.purgeMark(), CacheEntry.subject(fetch.key(), tags.orElse(List.of())))
            == Verdict.VALID
        && (tags.isPresent() || !purges.anyTagSince(fetch.purgeMark()));
  }

  /**
   * Whether what another request's fetch brought may be served to one that took its ticket on
   * arrival. It may not if a purge or invalidation came between that fetch's start and the arrival.
   */
  public boolean mayShare(CacheEntry entry, Ticket arrival) {
    boolean purged =
        arrival.purgeMark() > entry.purgeMark()
            && judge.verdict(entry).compareTo(Verdict.EXPIRED) >= 0;
    boolean invalidated =
        arrival.startedAt() - entry.startedAt() > 0
            && judge.isInvalidFor(invalidations.mark(entry), arrival.request());
    return !purged
        && !invalidated
        && entry.freshness().isReusable()
        && entry.isFor(arrival.key())
        && entry.response().variant().fits(arrival.request());
  }

  /**
   * Gives an entry that makes the fetch needless: one that another fetch has just committed, one
   * whose regions can be renewed, or one from Redis or the disk. An expired one from there is kept
   * too, in case the origin fails.
   */
  public CompletableFuture<Optional<Servable>> load(Ticket ticket) {
    CacheLookup inMemory = peek(ticket.key(), ticket.request());
    if (inMemory instanceof Fresh fresh && !fresh.refreshDue()) {
      return completedFuture(Optional.of(fresh));
    }
    Optional<Servable> renewed = renew(ticket);
    return renewed.isPresent() || second.isEmpty()
        ? completedFuture(renewed)
        : new SecondTierLoader(second.get(), memory, regions, judge, clock)
            .load(ticket, inMemory)
            .thenApply(loaded -> loaded.or(() -> renew(ticket)));
  }

  private Optional<Servable> renew(Ticket ticket) {
    return regions.renew(ticket).map(entry -> new Fresh(invalidations.mark(entry), false));
  }

  /**
   * The stored response whose validators the fetch may send. After a purge they prove nothing: a
   * WordPress feed keeps its ETag when a story is trashed.
   */
  public Optional<StoredResponse> toRevalidate(Ticket ticket) {
    return memory
        .previous(ticket)
        .filter(entry -> !isPurged(entry) && !entry.isInvalidated())
        .map(CacheEntry::response)
        .filter(stored -> stored.status() == 200 && stored.freshness().byOrigin());
  }

  /**
   * Stores a response unless it has been overtaken. The entry suits the ticket's request anyway.
   */
  public CacheEntry commit(Ticket ticket, StoredResponse response) {
    CacheEntry entry = uncommitted(ticket, response);
    memory.previous(ticket).ifPresent(old -> regions.learn(old, entry));
    if ((judge.verdict(entry) != Verdict.HARD || regions.isRenewable(entry))
        && memory.put(entry)
        && !entry.isInvalidated()) {
      second.ifPresent(tier -> tier.put(entry, purges.share(ticket.purgeMark())));
    }
    return entry;
  }

  /** An entry for the ticket's request alone, which no tier gets. */
  public CacheEntry uncommitted(Ticket ticket, StoredResponse response) {
    return new CacheEntry(
        ticket.key(), response, ticket.purgeMark(), ticket.startedAt(), configHash);
  }

  /** Removes the entry that the fetch was to replace, since the page can no longer be stored. */
  public void evict(Ticket ticket) {
    memory
        .previous(ticket)
        .ifPresent(
            entry -> {
              memory.remove(entry);
              second.ifPresent(tier -> tier.remove(entry));
            });
  }

  /** Keeps the entry that the fetch failed to replace, and delays the next fetch of it. */
  public void backOff(Ticket ticket) {
    memory.previous(ticket).ifPresent(entry -> entry.fetchFailed(clock.millis()));
  }

  /**
   * Invalidates a URL after an unsafe request (RFC 9111, section 4.4), in this node's memory and in
   * the second tier. Its pages are kept in case the origin fails.
   */
  public void invalidate(Url url) {
    long now = clock.millis();
    for (Url each : inBothSchemes(url)) {
      invalidations.add(each, now);
      for (CacheEntry entry : memory.variantsOf(each)) {
        // The tier may evict its record of the invalidation, so the copies that are known go now.
        second.filter(tier -> !entry.isInvalidated()).ifPresent(tier -> tier.remove(entry));
        entry.invalidate(now);
      }
    }
    second.ifPresent(tier -> tier.invalidate(url, now));
  }

  /** Invalidates a URL that the response to an unsafe request sends its client to. */
  public void invalidateRedirect(Url location, RequestHead sender) {
    inBothSchemes(location).forEach(each -> invalidations.addRedirect(each, sender));
    invalidate(location);
  }

  private static List<Url> inBothSchemes(Url url) {
    return List.of(
        new Url("http", url.host(), url.target()), new Url("https", url.host(), url.target()));
  }

  /** A number that changes with every purge. */
  public long purgeMark() {
    return purges.now();
  }

  /** The entries of the URLs that are read most, hottest first. */
  public List<CacheEntry> hottest() {
    return memory.hottest(HOTTEST_URLS);
  }

  /**
   * Whether the entry is purged, still in memory, and not waiting for a member or to retry a failed
   * fetch.
   */
  public boolean awaitsRefetch(CacheEntry entry) {
    return isPurged(entry)
        && !entry.key().isForMembers()
        && !entry.isBackingOff(clock.millis())
        && variantsOf(entry.key().url()).contains(entry);
  }

  /** Charges the budget for any compressed form that an entry has gained. */
  public void reweigh(CacheEntry entry) {
    if (entry.reweigh()) {
      memory.replace(entry, entry);
    }
  }

  /** Every entry in memory, in whatever state and in no order. */
  public Stream<CacheEntry> entries() {
    return memory.all();
  }

  /** Every entry of a URL, in whatever state. */
  public List<CacheEntry> variantsOf(Url url) {
    return memory.variantsOf(url);
  }

  public void share(FairShares.Member shares) {
    regions.share(shares);
  }
}
