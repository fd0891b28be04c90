package inlay.proxy.flow;

import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.store.Page;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/** After a purge, fetches the hot pages that it hit, before their readers come back. */
final class PurgeRefresher {
  private static final int HOTTEST_URLS = 1_000;

  /** Leaves most of the cap on origin fetches to readers. */
  private static final int AT_ONCE = 4;

  private final Rules rules;
  private final Tiers tiers;
  private final RequestCollapser misses;
  private final EventLoopGroup loops;
  private final Queue<Page> due = new ConcurrentLinkedQueue<>();
  private final Semaphore lanes = new Semaphore(AT_ONCE);
  private long seenMark;

  PurgeRefresher(Rules rules, Tiers tiers, RequestCollapser misses, EventLoopGroup loops) {
    this.rules = rules;
    this.tiers = tiers;
    this.misses = misses;
    this.loops = loops;
    this.seenMark = tiers.purges().now();
  }

  void tick(long now) {
    long mark = tiers.purges().now();
    if (mark != seenMark && due.isEmpty()) {
      seenMark = mark;
      tiers.memory().hottest(HOTTEST_URLS).stream()
          .filter(page -> page.isHot(now) && isDue(page, now))
          .forEach(due::add);
    }
    while (!due.isEmpty() && lanes.tryAcquire()) {
      next(loops.next());
    }
  }

  private boolean isDue(Page page, long now) {
    return !page.isBackingOff(now)
        && page.verdict(tiers.purges(), rules.configHash()) != Verdict.VALID
        && tiers.memory().holds(page);
  }

  private void next(EventLoop loop) {
    Page page = due.poll();
    while (page != null && !isDue(page, tiers.clock().millis())) {
      page = due.poll();
    }
    if (page == null) {
      lanes.release();
      return;
    }
    CacheKey key = page.key();
    HttpHeaders headers = OriginRequestHeaders.neutral(key, Headers.NONE);
    page.copy().variant().names().forEach(headers::remove);
    page.copy().variant().values().forEach(headers::set);
    misses
        .refresh(
            Request.internal(loop, key.scheme(), key.url().host(), key.url().target(), headers),
            page)
        .whenCompleteAsync((done, failure) -> next(loop), loop);
  }
}
