package inlay.proxy.flow;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;

/** After a purge, fetches the hot pages that it hit, before their readers come back. */
public final class PurgeRefresher {
  /** Leaves most of the cap on origin fetches to readers. */
  private static final int AT_ONCE = 4;

  private final PageCache cache;
  private final RequestCollapser collapser;
  private final EventLoopGroup loops;
  private final Queue<CacheEntry> due = new ConcurrentLinkedQueue<>();
  private final Semaphore running = new Semaphore(AT_ONCE);
  private long seenMark;

  public PurgeRefresher(PageCache cache, RequestCollapser collapser, EventLoopGroup loops) {
    this.cache = cache;
    this.collapser = collapser;
    this.loops = loops;
    this.seenMark = cache.purgeMark();
  }

  /** Called a few times a second, from one thread. */
  public void tick(long now) {
    long mark = cache.purgeMark();
    if (mark != seenMark && due.isEmpty()) {
      seenMark = mark;
      cache.hottest().stream()
          .filter(entry -> entry.isHot(now) && cache.awaitsRefetch(entry))
          .forEach(due::add);
    }
    while (!due.isEmpty() && running.tryAcquire()) {
      refreshNext(loops.next());
    }
  }

  private void refreshNext(EventLoop loop) {
    CacheEntry entry = due.poll();
    while (entry != null && !cache.awaitsRefetch(entry)) {
      entry = due.poll();
    }
    if (entry == null) {
      running.release();
      return;
    }
    HttpHeaders selectVariant = new DefaultHttpHeaders();
    entry.response().variant().values().forEach(selectVariant::set);
    collapser
        .refresh(Request.of(RequestHead.get(entry.key().url(), selectVariant), loop), entry)
        .whenCompleteAsync((done, failure) -> refreshNext(loop), loop);
  }
}
