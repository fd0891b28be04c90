package inlay.proxy.members;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.page.Digest;
import inlay.blocks.store.FairShares;
import inlay.proxy.policy.CacheKey;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Why pages were not shared, for {@code explain} and Site Health. One member's render may be an
 * exception, so a page counts only once those of two members have failed with no success between.
 */
public final class UnsharedPages {
  private static final int MAX_PAGES = 2_000;
  private static final int MAX_TEXT = 400;

  /** For so long a page's members bypass, and wait for no one else's render. */
  private static final long PASS_MILLIS = Duration.ofMinutes(2).toMillis();

  private static final long REPORT_MILLIS = Duration.ofHours(1).toMillis();

  /** {@code path} has no query, which may be one reader's own. */
  public record Finding(String host, String path, String why) {}

  /**
   * @param passed whether members bypass for a while; after that, two renders have to fail again
   * @param reported whether it has been passed since it was last shared
   */
  private record Failure(
      Finding finding, String member, long at, boolean passed, boolean reported) {
    Failure after(Failure last) {
      if (at - last.at >= REPORT_MILLIS) {
        return this;
      }
      boolean pass = last.passed ? at - last.at < PASS_MILLIS : !last.member.equals(member);
      return new Failure(finding, member, at, pass, pass || last.reported);
    }
  }

  private final Cache<String, Failure> failures =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_PAGES).build();

  void share(FairShares.Member shares) {
    shares.share("unshared pages", List.of(failures));
  }

  /** Gives whether the page now counts as unshared. */
  public boolean add(CacheKey key, Member member, String why, long now) {
    var finding = new Finding(key.url().host(), cut(key.url().path()), cut(why));
    var failure = new Failure(finding, Digest.hex(member.id()), now, false, false);
    return requireNonNull(
            failures.asMap().merge(Digest.hex(key.id()), failure, (last, next) -> next.after(last)))
        .passed;
  }

  private static String cut(String text) {
    return text.substring(0, Math.min(text.length(), MAX_TEXT));
  }

  public void clear(CacheKey key) {
    failures.invalidate(Digest.hex(key.id()));
  }

  /** Whether members' requests for the key go to the origin as they came. */
  public boolean isPassed(CacheKey key, long now) {
    Failure last = failures.getIfPresent(Digest.hex(key.id()));
    return last != null && last.passed && now >= last.at && now - last.at < PASS_MILLIS;
  }

  /** The findings of the last hour, newest first. */
  public Stream<Finding> recent(long now) {
    return failures.asMap().values().stream()
        .filter(failure -> failure.reported && now - failure.at < REPORT_MILLIS)
        .sorted(Comparator.comparingLong(failure -> -failure.at))
        .map(Failure::finding)
        .distinct();
  }
}
