package inlay.proxy.cache;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Purges;
import inlay.proxy.cache.CacheLookup.Absent;
import inlay.proxy.cache.CacheLookup.Fresh;
import inlay.proxy.cache.CacheLookup.Present;
import inlay.proxy.cache.CacheLookup.Servable;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Brings a page from Redis or the disk into memory, if it saves a fetch or is better than nothing.
 */
record SecondTierLoader(
    SecondTier tier,
    MemoryTier memory,
    RegionRenewer regions,
    EntryJudge judge,
    InstantSource clock) {
  /** {@code inMemory} is what memory has for the ticket. */
  CompletableFuture<Optional<Servable>> load(Ticket ticket, CacheLookup inMemory) {
    return tier.get(ticket, inMemory.variesBy(), judge.configHash())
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
    long mark = judge.purges().adopt(packed.position());
    if (mark == Purges.UNTRUSTED) {
      return Optional.empty();
    }
    var entry =
        new CacheEntry(
            ticket.key(), packed.response(), mark, ticket.startedAt(), judge.configHash());
    long invalidatedAt =
        Math.max(
            invalidatedInTierAt,
            memory
                .invalidations()
                .latest(ticket.key().url())
                .map(Invalidations.Moment::millis)
                .orElse(0L));
    if (invalidatedAt >= entry.freshness().fetchedAt()) {
      entry.invalidate(invalidatedAt);
    }
    CacheLookup loaded = judge.lookup(entry, ticket.request(), clock.millis());
    boolean savesTheFetch = loaded instanceof Fresh fresh && !fresh.refreshDue();
    boolean betterThanNothing =
        inMemory instanceof Absent
            && regions.renewable(ticket).isEmpty()
            && (loaded instanceof Present || regions.isRenewable(entry));
    if (savesTheFetch) {
      memory.previous(ticket).ifPresent(old -> regions.learn(old, entry));
    }
    if (!(savesTheFetch || betterThanNothing) || !memory.put(entry)) {
      return Optional.empty();
    }
    return loaded instanceof Servable servable ? Optional.of(servable) : Optional.empty();
  }
}
