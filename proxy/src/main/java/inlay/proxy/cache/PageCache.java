package inlay.proxy.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.FairShares;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.cache.CacheLookup.Absent;
import inlay.proxy.cache.CacheLookup.Expired;
import inlay.proxy.cache.CacheLookup.Fresh;
import inlay.proxy.cache.CacheLookup.Present;
import inlay.proxy.cache.CacheLookup.Servable;
import inlay.proxy.cache.CacheLookup.Stale;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The only class that decides whether a stored page may be served, and the only one that reads or
 * writes the tiers.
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

  /** How far ahead of this node's clock another node's may be. */
  private static final long CLOCK_SKEW_MILLIS = 5_000;

  private final MemoryTier memory;
  private final Invalidations invalidations;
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
    return judge(entry, request, now);
  }

  /** As {@link #lookup}, but it counts as no use. */
  public CacheLookup peek(CacheKey key, RequestHead request) {
    return memory
        .peek(key, request)
        .map(entry -> judge(entry, request, clock.millis()))
        .orElseGet(() -> absent(key));
  }

  private CacheLookup absent(CacheKey key) {
    List<String> variesBy = memory.variesBy(key);
    return new Absent(
        variesBy.isEmpty() ? Absent.Cause.NOT_STORED : Absent.Cause.OTHER_VARIANT, variesBy);
  }

  private CacheLookup judge(CacheEntry entry, RequestHead request, long now) {
    Verdict purge = verdict(entry);
    if (purge == Verdict.HARD) {
      return new Absent(Absent.Cause.PURGED, entry.response().variant().names());
    }
    Freshness freshness = entry.freshness();
    long expiry = expiry(freshness);
    boolean mayFetch = !entry.isBackingOff(now);
    long fetchedAt = freshness.fetchedAt();
    // A page from the future was fetched before the clock was corrected, so its age is unknown.
    boolean mustWait =
        purge == Verdict.EXPIRED
            || now >= entry.regionsExpireAt()
            || fetchedAt - now > CLOCK_SKEW_MILLIS
            || isInvalidFor(entry, request);
    if (now < expiry && purge == Verdict.VALID && !mustWait) {
      boolean lastFifth = now >= expiry - (expiry - fetchedAt) / 5 && now - fetchedAt >= 1_000;
      return new Fresh(entry, (lastFifth || entry.isInvalidated()) && mayFetch);
    }
    boolean whileRevalidating =
        !mustWait
            && (now < expiry
                || freshness.allowsStaleUntil(expiry + freshness.whileRevalidating(), now));
    boolean inPlaceOfAnError = !mayFetch && entry.allowsStaleIfError(now);
    return whileRevalidating || inPlaceOfAnError ? new Stale(entry, mayFetch) : new Expired(entry);
  }

  /**
   * An origin that gives its own lifetime expects RFC 9111's invalidation. Any other may answer
   * every POST with 200, as WordPress does, so its page is only refreshed. But a client that was
   * redirected to the page, as after a comment, waits to see its own change.
   */
  private boolean isInvalidFor(CacheEntry entry, RequestHead request) {
    return entry.isInvalidated()
        && (entry.freshness().byOrigin()
            || invalidations.wasRedirected(entry.key().url(), request));
  }

  /** The seconds for which an entry stays fresh; negative once it is stale. */
  public long ttlSeconds(CacheEntry entry, long now) {
    return Math.floorDiv(expiry(entry.freshness()) - now, 1_000);
  }

  /** While the purge log cannot be read, purges may be missed, so lifetimes are cut short. */
  private long expiry(Freshness freshness) {
    long since = purges.disconnectedSince();
    return since == 0
        ? freshness.expiresAt()
        : Math.min(
            freshness.expiresAt(),
            Math.max(freshness.fetchedAt(), since) + Purges.LIFETIME_WHILE_DISCONNECTED);
  }

  private Verdict verdict(CacheEntry entry) {
    Verdict purge = entry.stamp().verdict(purges);
    return purge == Verdict.VALID && !entry.configHash().equals(configHash) ? Verdict.SOFT : purge;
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
                verdict(entry) == Verdict.HARD ? regions.withoutPurged(entry) : Optional.of(entry));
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
    return verdict(entry) != Verdict.VALID;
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
        arrival.purgeMark() > entry.purgeMark() && verdict(entry).compareTo(Verdict.EXPIRED) >= 0;
    boolean invalidated =
        arrival.startedAt() - entry.startedAt() > 0
            && isInvalidFor(markIfInvalidated(entry), arrival.request());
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
        : loadFrom(second.get(), ticket, inMemory)
            .thenApply(loaded -> loaded.or(() -> renew(ticket)));
  }

  private Optional<Servable> renew(Ticket ticket) {
    return regions.renew(ticket).map(entry -> new Fresh(markIfInvalidated(entry), false));
  }

  private CompletableFuture<Optional<Servable>> loadFrom(
      SecondTier tier, Ticket ticket, CacheLookup inMemory) {
    return tier.get(ticket, inMemory.variesBy(), configHash)
        .thenCompose(
            found ->
                found.isEmpty()
                    ? completedFuture(Optional.empty())
                    : tier.invalidatedAt(ticket.key().url())
                        .handle(
                            (at, trouble) ->
                                trouble == null
                                    ? adopt(ticket, found.get(), at, inMemory)
                                    : Optional.empty()));
  }

  private Optional<Servable> adopt(
      Ticket ticket, PackedPage packed, long invalidatedInTierAt, CacheLookup inMemory) {
    long mark = purges.adopt(packed.position());
    if (mark == Purges.UNTRUSTED) {
      return Optional.empty();
    }
    var entry =
        new CacheEntry(ticket.key(), packed.response(), mark, ticket.startedAt(), configHash);
    long invalidatedAt =
        Math.max(
            invalidatedInTierAt,
            invalidations.latest(ticket.key().url()).map(Invalidations.Moment::millis).orElse(0L));
    if (invalidatedAt >= entry.freshness().fetchedAt()) {
      entry.invalidate(invalidatedAt);
    }
    CacheLookup loaded = judge(entry, ticket.request(), clock.millis());
    boolean savesTheFetch = loaded instanceof Fresh fresh && !fresh.refreshDue();
    boolean betterThanNothing =
        inMemory instanceof Absent
            && regions.renewable(ticket).isEmpty()
            && (loaded instanceof Present || regions.isRenewable(entry));
    if (savesTheFetch) {
      previous(ticket).ifPresent(old -> regions.learn(old, entry));
    }
    if (!(savesTheFetch || betterThanNothing) || !putInMemory(entry)) {
      return Optional.empty();
    }
    return loaded instanceof Servable servable ? Optional.of(servable) : Optional.empty();
  }

  /**
   * The stored response whose validators the fetch may send. After a purge they prove nothing: a
   * WordPress feed keeps its ETag when a story is trashed.
   */
  public Optional<StoredResponse> toRevalidate(Ticket ticket) {
    return previous(ticket)
        .filter(entry -> !isPurged(entry) && !entry.isInvalidated())
        .map(CacheEntry::response)
        .filter(stored -> stored.status() == 200 && stored.freshness().byOrigin());
  }

  /**
   * Stores a response unless it has been overtaken. The entry suits the ticket's request anyway.
   */
  public CacheEntry commit(Ticket ticket, StoredResponse response) {
    CacheEntry entry = uncommitted(ticket, response);
    previous(ticket).ifPresent(old -> regions.learn(old, entry));
    if ((verdict(entry) != Verdict.HARD || regions.isRenewable(entry))
        && putInMemory(entry)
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

  /** Marks the entry again once it is in, in case {@link #invalidate} ran in between. */
  private boolean putInMemory(CacheEntry entry) {
    boolean kept = memory.put(markIfInvalidated(entry));
    markIfInvalidated(entry);
    return kept;
  }

  /** Marks an entry whose fetch began before the last invalidation of its URL. */
  private CacheEntry markIfInvalidated(CacheEntry entry) {
    invalidations
        .latest(entry.key().url())
        .filter(moment -> !entry.isInvalidated() && moment.nanos() - entry.startedAt() > 0)
        .ifPresent(moment -> entry.invalidate(moment.millis()));
    return entry;
  }

  /** Removes the entry that the fetch was to replace, since the page can no longer be stored. */
  public void evict(Ticket ticket) {
    previous(ticket)
        .ifPresent(
            entry -> {
              memory.remove(entry);
              second.ifPresent(tier -> tier.remove(entry));
            });
  }

  /** Keeps the entry that the fetch failed to replace, and delays the next fetch of it. */
  public void backOff(Ticket ticket) {
    previous(ticket).ifPresent(entry -> entry.fetchFailed(clock.millis()));
  }

  private Optional<CacheEntry> previous(Ticket ticket) {
    return memory
        .peek(ticket.key(), ticket.request())
        .filter(entry -> entry.startedAt() - ticket.startedAt() <= 0);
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
