package inlay.cli.crawl;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/** Spaces requests evenly. Time that went unused is not made up with a burst. */
public final class RequestPacer {
  private final long interval;
  private long next;
  private boolean started;

  public RequestPacer(double perSecond) {
    this.interval = Math.round(1e9 / perSecond);
  }

  void await() throws InterruptedException {
    NANOSECONDS.sleep(reserve(System.nanoTime()));
  }

  /** Reserves the next request's time, and returns the nanoseconds until then. */
  synchronized long reserve(long now) {
    long wait = started ? Math.max(0, next - now) : 0;
    started = true;
    next = now + wait + interval;
    return wait;
  }
}
