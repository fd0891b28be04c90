package inlay.proxy.flow;

import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.HotCopies;
import inlay.blocks.page.Template;
import inlay.proxy.http.Request;
import inlay.proxy.store.MemoryPages;
import inlay.proxy.store.Page;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/**
 * Bounds the memory that only slow readers keep alive: pages and hot copies that the cache has let
 * go of while they were being sent. Past the budget, the readers who began longest ago are cut off.
 * Readers of what is still cached cost nothing here, and are never cut off.
 */
public final class SlowClientLimiter {
  /** A reader may hold this much in its request's header too. */
  private static final int NEGLIGIBLE = 64 << 10;

  private final long budget;
  private final MemoryPages memory;
  private final HotCopies hotCopies;
  private final Set<Sending> sendings = ConcurrentHashMap.newKeySet();

  private final LongAdder cut = new LongAdder();

  /** Not a record, since it is looked up by identity. */
  private static final class Sending {
    final Request request;
    final Page page;
    final Body body;

    Sending(Request request, Page page, Body body) {
      this.request = request;
      this.page = page;
      this.body = body;
    }
  }

  public SlowClientLimiter(long budget, MemoryPages memory, HotCopies hotCopies) {
    this.budget = budget;
    this.memory = memory;
    this.hotCopies = hotCopies;
  }

  /** Notes, until the response has left, that this body of the page is being sent. */
  void watch(Request request, Page page, Body body) {
    if (page.weight() > NEGLIGIBLE || body.length() > NEGLIGIBLE) {
      var sending = new Sending(request, page, body);
      sendings.add(sending);
      request.onLoop(() -> request.waiter().whenOver(() -> sendings.remove(sending)));
    }
  }

  public long cutOff() {
    return cut.sum();
  }

  /** Called a few times a second, from one thread. */
  public void sweep() {
    List<Sending> newestFirst = new ArrayList<>(sendings);
    newestFirst.sort(Comparator.comparingLong(sending -> -sending.request.receivedAt()));
    Set<Object> spared = Collections.newSetFromMap(new IdentityHashMap<>());
    long held = 0;
    for (Sending sending : newestFirst) {
      // By the template, which a page that a 304 has renewed shares with the one that it replaced.
      Template template = sending.page.copy().template();
      boolean pageLost = !spared.contains(template) && !memory.holdsTemplateOf(sending.page);
      boolean copyLost = !spared.contains(sending.body) && hotCopies.hasDropped(sending.body);
      long cost = (pageLost ? sending.page.weight() : 0) + (copyLost ? sending.body.length() : 0);
      if (cost == 0 || held == 0 || held + cost <= budget) {
        held += cost;
        Collections.addAll(spared, template, sending.body);
      } else if (sendings.remove(sending)) {
        cut.increment();
        sending.request.onLoop(sending.request.waiter()::cutOff);
      }
    }
  }
}
