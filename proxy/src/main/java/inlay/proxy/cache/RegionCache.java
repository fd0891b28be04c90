package inlay.proxy.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.Streaming;
import inlay.blocks.page.Template;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.policy.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What each region has become since it was purged, so that one render brings every page that had it
 * up to date.
 *
 * <p>When a page whose shell is still valid is fetched again, its old and new regions are paired,
 * and the new one is kept as the successor of the old one's ID. Any page with that ID may then take
 * it, or its own successor in turn. Three rules keep such a page what the origin would render:
 *
 * <ul>
 *   <li>The fetched page's shell, the regions of it that were not purged, and the effects of all
 *       its regions must not have changed. Otherwise a region shapes more of a page than its own
 *       bytes.
 *   <li>A region that shows the subject of the fetched page is not used, since the subject may be
 *       marked as current there.
 *   <li>For the same reason, a page takes a region that shows its own subject only if its old
 *       region did too. That old region had the same bytes on another page, so it marks nothing.
 * </ul>
 *
 * <p>Any thread may call this. Losing an entry, to eviction or a race, costs one more render.
 */
final class RegionCache {

  private static final long MAX_BYTES = 8 << 20;
  private static final int MAX_SOURCES = 1_000;

  /** A region as one fetch brought it. {@code startedAt} is that of the fetch's ticket. */
  private record Successor(
      Region region, Template content, boolean needsScript, PurgeStamp stamp, long startedAt) {

    boolean isNewerThan(Successor other) {
      return startedAt - other.startedAt > 0;
    }
  }

  /** Regions are shared only among pages that were fetched with the same headers. */
  private record Key(String site, Device device, String headers, String id) {

    static Key of(CacheEntry page, Region region) {
      return new Key(
          page.key().url().site(),
          page.key().device(),
          page.key().headers() + page.response().variant().id(),
          region.id());
    }
  }

  /**
   * A region of a page that has been purged or has expired.
   *
   * @param lastKnown names the newest version of it that any page has had
   * @param current what the origin would render in its place now, if that is known
   */
  private record Outdated(int index, Region region, Key lastKnown, Optional<Successor> current) {}

  private final Cache<Key, Successor> successors =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .weigher(
              (Key key, Successor next) ->
                  400 + key.headers.length() + next.region.weight() + next.content.weight())
          .build();

  /** The page that is being fetched for each region, so that all who lack it wait for the same. */
  private final Cache<Key, CacheEntry> sources =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_SOURCES).weakValues().build();

  private final Purges purges;

  RegionCache(Purges purges) {
    this.purges = purges;
  }

  /** Learns from a page that was fetched again while the shell of {@code before} was valid. */
  void learn(CacheEntry before, CacheEntry after) {
    Regions was = before.response().regions();
    Regions is = after.response().regions();
    List<Template> parts = after.response().template().split();
    IntPredicate wasOutdated =
        i -> isOutdated(before, was.list().get(i), after.freshness().fetchedAt());
    if (!is.fitShellOf(was)
        || !Shells.areAlike(before.response().template().split(), parts, wasOutdated)) {
      return;
    }
    for (int i = 0; i < was.list().size(); i++) {
      Region old = was.list().get(i);
      Region region = is.list().get(i).endingBy(after.freshness().expiresAt());
      Key key = Key.of(before, old);
      if (!was.showsSubject(old) && !is.showsSubject(region) && key.equals(Key.of(after, old))) {
        // The shell's tags count too, since those of settings stand for the whole page.
        List<String> tags = Stream.concat(region.tags().stream(), is.shellTags().stream()).toList();
        var stamp = new PurgeStamp(CacheEntry.subject(after.key(), tags), after.purgeMark());
        Template content = parts.get(2 * i + 1);
        var successor =
            new Successor(
                region, content, Streaming.needsScript(content), stamp, after.startedAt());
        newest(before, old).ifPresent(last -> remember(Key.of(before, last.region), successor));
        remember(key, successor);
      }
    }
  }

  /** The page with its regions as of {@code ticket}, if some have changed and all are known. */
  Optional<StoredResponse> renew(CacheEntry page, Ticket ticket, long now) {
    List<Outdated> outdated = outdated(page, ticket, now);
    StoredResponse renewed = page.response();
    for (Outdated each : outdated) {
      Successor next = each.current.filter(found -> mayTake(page, each.region, found)).orElse(null);
      if (next == null) {
        return Optional.empty();
      }
      renewed = renewed.withRegion(each.index, next.region, next.content);
    }
    return outdated.isEmpty() ? Optional.empty() : Optional.of(renewed);
  }

  /**
   * Another page whose fetch should bring the regions that this one lacks. If there is none, this
   * page has to be fetched, and is given as the source to others from now on.
   *
   * @param isDue whether a page that was given earlier still awaits its fetch
   */
  Optional<CacheEntry> source(
      CacheEntry page, Ticket ticket, long now, Predicate<CacheEntry> isDue) {
    List<CacheEntry> awaited = new ArrayList<>();
    for (Outdated each : outdated(page, ticket, now)) {
      if (each.current.isEmpty()) {
        CacheEntry offer = page.response().regions().showsSubject(each.region) ? null : page;
        CacheEntry chosen =
            sources
                .asMap()
                .compute(
                    each.lastKnown, (key, last) -> last != null && isDue.test(last) ? last : offer);
        awaited.add(chosen == null ? page : chosen);
      } else if (!mayTake(page, each.region, each.current.get())) {
        awaited.add(page);
      }
    }
    return awaited.contains(page) ? Optional.empty() : awaited.stream().findFirst();
  }

  /** The script for streamed blocks is in the shell, so only a fetch can add it. */
  private static boolean mayTake(CacheEntry page, Region old, Successor next) {
    Regions regions = page.response().regions();
    Template template = page.response().template();
    return (!regions.showsSubject(next.region) || regions.showsSubject(old))
        && next.content.charset().equals(template.charset())
        && (!next.needsScript || Streaming.hasScript(template));
  }

  private List<Outdated> outdated(CacheEntry page, Ticket ticket, long now) {
    List<Region> regions = page.response().regions().list();
    List<Outdated> outdated = new ArrayList<>();
    for (int i = 0; i < regions.size(); i++) {
      Region region = regions.get(i);
      if (isOutdated(page, region, now)) {
        Optional<Successor> newest = newest(page, region);
        outdated.add(
            new Outdated(
                i,
                region,
                Key.of(page, newest.map(Successor::region).orElse(region)),
                newest.filter(found -> isCurrent(found, ticket, now))));
      }
    }
    return outdated;
  }

  private boolean isOutdated(CacheEntry page, Region region, long now) {
    return now >= region.expiresAt() || page.verdictOn(region.tags(), purges) != Verdict.VALID;
  }

  /** Follows a region's successors to the last, and keeps that as a shortcut. */
  private Optional<Successor> newest(CacheEntry page, Region region) {
    Successor newest = null;
    Successor next = successors.getIfPresent(Key.of(page, region));
    while (next != null && (newest == null || next.isNewerThan(newest))) {
      newest = next;
      next = successors.getIfPresent(Key.of(page, newest.region));
    }
    if (newest != null) {
      remember(Key.of(page, region), newest);
    }
    return Optional.ofNullable(newest);
  }

  private void remember(Key key, Successor successor) {
    successors.asMap().merge(key, successor, (one, other) -> other.isNewerThan(one) ? other : one);
  }

  /** One that was fetched after the ticket was taken will do, even if it has been purged since. */
  private boolean isCurrent(Successor successor, Ticket ticket, long now) {
    return successor.startedAt - ticket.startedAt() >= 0
        || (now < successor.region.expiresAt() && successor.stamp.verdict(purges) == Verdict.VALID);
  }

  void share(FairShares.Member shares) {
    shares.share("regions", List.of(successors));
  }
}
