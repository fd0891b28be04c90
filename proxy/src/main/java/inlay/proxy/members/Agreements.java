package inlay.proxy.members;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.Digest;
import inlay.blocks.page.Template;
import inlay.blocks.store.FairShares;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.Purges;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.Region;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.policy.CacheKey;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a member's page may be stored for the group: only if two different members were
 * given each part of it. The parts are the shell, which must be of the same page, and the regions,
 * which may be of any.
 *
 * <p>What members were given counts until a purge of that part. So after a publish, every shell is
 * still agreed, and two renders of any pages settle the new list for all. Only hashes are kept. Any
 * thread may call this, and losing an entry costs a render.
 */
public final class Agreements {
  private static final long MAX_BYTES = 16 << 20;
  private static final long KEPT_MILLIS = Duration.ofDays(1).toMillis();

  /** What a page's parts amount to. */
  public sealed interface Verdict {}

  public record Agreed() implements Verdict {}

  /** No second member has had the page, or one of its regions, yet. */
  public record Unconfirmed() implements Verdict {}

  /** {@code after} is text that both members had, up to their first difference. */
  public record Differs(String after) implements Verdict {}

  /** A part as the member with these {@code identifiers} first got it. */
  private record Sighting(
      Fingerprint print, Set<String> identifiers, PurgeStamp stamp, long at, boolean agreed) {
    boolean isSameAs(Sighting other) {
      return print.digest().equals(other.print.digest());
    }

    boolean isByAnother(Sighting other) {
      return Collections.disjoint(identifiers, other.identifiers);
    }
  }

  private final Cache<String, Sighting> sightings =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_BYTES)
          .weigher(
              (String part, Sighting seen) ->
                  400
                      + seen.print.weight()
                      + 100 * seen.identifiers.size()
                      + 8 * seen.stamp.subject().tags().size())
          .build();

  private final Purges purges;

  Agreements(Purges purges) {
    this.purges = purges;
  }

  /** Records what a member got from a fetch that began at {@code purgeMark}. */
  public synchronized Verdict add(CacheEntry entry, Member member, long purgeMark) {
    CacheKey key = entry.key();
    StoredResponse page = entry.response();
    BiFunction<String, List<String>, Sighting> sighting =
        (text, tags) ->
            new Sighting(
                new Fingerprint(text),
                member.identifiers(),
                new PurgeStamp(CacheEntry.subject(key, tags), purgeMark),
                page.freshness().fetchedAt(),
                false);
    String audience = key.device() + "\n" + key.headers() + page.variant().id();
    List<Region> regions = page.regions().list();
    List<Template> parts = page.template().split();
    boolean agreed = true;
    for (int i = 0; i < regions.size(); i++) {
      String text = Fingerprint.textOf(parts.get(2 * i + 1));
      Sighting region = sighting.apply(text, regions.get(i).tags());
      // A region is keyed by its content, since the ID that the origin gives it may vary by member.
      agreed &= confirm(Digest.hex(key.url().site() + audience + region.print.digest()), region);
    }
    String id = Digest.hex(key.url() + "\n" + audience);
    String text = Fingerprint.shellOf(page);
    Sighting shell =
        sighting.apply(text, regions.isEmpty() ? page.tags() : page.regions().shellTags());
    Sighting before = current(id, shell.at);
    if (confirm(id, shell) && agreed) {
      return new Agreed();
    }
    return before != null && !before.isSameAs(shell)
        ? new Differs(before.print.commonEnd(text))
        : new Unconfirmed();
  }

  /** Records a part, and gives whether two members have had it. */
  private boolean confirm(String id, Sighting seen) {
    Sighting before = current(id, seen.at);
    if (before == null || !before.isSameAs(seen)) {
      sightings.put(id, seen);
      return false;
    }
    if (!before.agreed && before.isByAnother(seen)) {
      sightings.put(id, new Sighting(before.print, Set.of(), before.stamp, seen.at, true));
      return true;
    }
    return before.agreed;
  }

  private @Nullable Sighting current(String id, long now) {
    Sighting seen = sightings.getIfPresent(id);
    return seen != null
            && now - seen.at < KEPT_MILLIS
            && seen.stamp.verdict(purges) == Purges.Verdict.VALID
        ? seen
        : null;
  }

  public void share(FairShares.Member shares) {
    shares.share("agreements", List.of(sightings));
  }
}
