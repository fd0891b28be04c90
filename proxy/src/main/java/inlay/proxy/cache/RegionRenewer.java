package inlay.proxy.cache;

import inlay.blocks.store.FairShares;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import java.time.InstantSource;
import java.util.Optional;

/**
 * Brings a page in memory up to date without a fetch, when only its regions have been purged.
 *
 * <p>A page holds its regions' bytes and carries their tags, so a hit pays nothing for them. Once a
 * region is purged, the page is a miss like any other, and this gives it a new entry with the same
 * shell. The second tier keeps the page as it was fetched.
 */
final class RegionRenewer {

  private final MemoryTier memory;
  private final RegionCache regions;
  private final Purges purges;
  private final InstantSource clock;
  private final String configHash;

  RegionRenewer(MemoryTier memory, Purges purges, InstantSource clock, String configHash) {
    this.memory = memory;
    this.regions = new RegionCache(purges);
    this.purges = purges;
    this.clock = clock;
    this.configHash = configHash;
  }

  /** Keeps the regions of a page that replaces {@code old}, for other pages to take. */
  void learn(CacheEntry old, CacheEntry fetched) {
    if (hasValidShell(old)) {
      regions.learn(old, fetched);
    }
  }

  /** Replaces the ticket's page with one whose regions are current, if all of them are known. */
  Optional<CacheEntry> renew(Ticket ticket) {
    return renewable(ticket)
        .flatMap(
            old ->
                regions
                    .renew(old, ticket, clock.millis())
                    .map(response -> replace(old, old.with(response, ticket.purgeMark()))));
  }

  private CacheEntry replace(CacheEntry old, CacheEntry renewed) {
    memory.replace(old, renewed);
    return renewed;
  }

  /** Another page whose fetch should bring the regions that the ticket's page lacks. */
  Optional<CacheEntry> source(Ticket ticket) {
    return renewable(ticket)
        .flatMap(page -> regions.source(page, ticket, clock.millis(), this::awaitsFetch));
  }

  private boolean awaitsFetch(CacheEntry source) {
    return isRenewable(source)
        && !source.isBackingOff(clock.millis())
        && memory.variantsOf(source.key().url()).contains(source);
  }

  /** The ticket's page, if new regions are all that it could need. */
  Optional<CacheEntry> renewable(Ticket ticket) {
    return memory.peek(ticket.key(), ticket.request()).filter(this::isRenewable);
  }

  boolean isRenewable(CacheEntry page) {
    return hasValidShell(page)
        && !page.isInvalidated()
        && clock.millis() < page.freshness().expiresAt();
  }

  /**
   * The page with nothing in place of its hard-purged regions, unless its shell is hard-purged too.
   */
  Optional<CacheEntry> withoutPurged(CacheEntry page) {
    if (!page.hasRegions() || shellVerdict(page) == Verdict.HARD) {
      return Optional.empty();
    }
    StoredResponse rest =
        page.response().blanking(region -> page.verdictOn(region.tags(), purges) == Verdict.HARD);
    return Optional.of(page.with(rest, page.purgeMark()));
  }

  /** While the purge log cannot be read, nothing is known to be valid. */
  private boolean hasValidShell(CacheEntry page) {
    return page.hasRegions()
        && page.configHash().equals(configHash)
        && purges.disconnectedSince() == 0
        && shellVerdict(page) == Verdict.VALID;
  }

  private Verdict shellVerdict(CacheEntry page) {
    return page.verdictOn(page.response().regions().shellTags(), purges);
  }

  void share(FairShares.Member shares) {
    regions.share(shares);
  }
}
