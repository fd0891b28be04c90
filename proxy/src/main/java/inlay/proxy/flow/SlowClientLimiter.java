package inlay.proxy.flow;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.HotCopies;
import inlay.blocks.page.Template;
import inlay.blocks.store.FairShares;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.cache.PageCache;
import inlay.proxy.http.Request;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/**
 * Bounds the memory that only slow readers keep alive: pages and hot copies that the cache evicted
 * or replaced while they were being sent. Past the budget, the readers who began longest ago are
 * cut off. Readers of what is still cached cost nothing here, and are never cut off.
 */
public final class SlowClientLimiter {
  /** Not worth tracking: a request's headers may be as large. */
  private static final int NEGLIGIBLE = 64 << 10;

  private final HotCopies hotCopies;
  private final Set<Sending> sendings = ConcurrentHashMap.newKeySet();

  private final LongAdder cut = new LongAdder();
  private volatile long budget = MemoryBudget.FOR_SLOW_CLIENTS;
  private volatile long lastHeld;

  /** Not a record, since it is looked up by identity. */
  private static final class Sending {
    final Request request;
    final CacheEntry page;
    final Body body;

    Sending(Request request, CacheEntry page, Body body) {
      this.request = request;
      this.page = page;
      this.body = body;
    }
  }

  public SlowClientLimiter(HotCopies hotCopies) {
    this.hotCopies = hotCopies;
  }

  /** Notes, until the response has left, that this body of the page is being sent. */
  void watch(Request request, CacheEntry page, Body body) {
    if (page.weight() > NEGLIGIBLE || body.length() > NEGLIGIBLE) {
      var sending = new Sending(request, page, body);
      sendings.add(sending);
      request.onLoop(() -> request.connection().whenDone(() -> sendings.remove(sending)));
    }
  }

  public void share(FairShares.Member shares) {
    shares.share("slow clients", budget, () -> lastHeld, limit -> budget = limit);
  }

  public long cutOff() {
    return cut.sum();
  }

  /** Called a few times a second, from one thread. */
  public void sweep(PageCache cache) {
    List<Sending> newestFirst = new ArrayList<>(sendings);
    newestFirst.sort(Comparator.comparingLong(sending -> -sending.request.receivedAt()));
    Set<Object> spared = Collections.newSetFromMap(new IdentityHashMap<>());
    long held = 0;
    for (Sending sending : newestFirst) {
      // Compared by template, since an entry that a 304 renewed shares it with the one it replaced.
      Template template = sending.page.response().template();
      boolean pageLost =
          !spared.contains(template)
              && cache.variantsOf(sending.page.key().url()).stream()
                  .noneMatch(entry -> entry.response().template().equals(template));
      boolean copyLost = !spared.contains(sending.body) && hotCopies.hasDropped(sending.body);
      long cost = (pageLost ? sending.page.weight() : 0) + (copyLost ? sending.body.length() : 0);
      if (cost == 0 || held == 0 || held + cost <= budget) {
        held += cost;
        Collections.addAll(spared, template, sending.body);
      } else if (sendings.remove(sending)) {
        cut.increment();
        sending.request.onLoop(sending.request.connection()::abort);
      }
    }
    lastHeld = held;
  }
}
