package inlay.proxy.status;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ObjIntConsumer;

/**
 * Passes a random sample of events from event loops to one consumer, without a lock. On a quiet
 * node the sample is all of them. The odds halve each time a quota has been taken since the last
 * drain, so the queue grows with the logarithm of a burst. Each sample carries the odds that it was
 * drawn at, which keeps the sums unbiased however threads race to change them.
 */
final class Sampler<T> {
  private static final int QUOTA = 64;
  private static final int MAX_STRIDE = 1 << 24;

  private record Sample<T>(T event, int weight) {}

  private final Queue<Sample<T>> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger taken = new AtomicInteger();
  private volatile int stride = 1;

  /** How many events this one stands for; 0 if it is to be skipped. */
  int draw() {
    int odds = stride;
    return (ThreadLocalRandom.current().nextInt() & (odds - 1)) == 0 ? odds : 0;
  }

  void add(T event, int weight) {
    queue.add(new Sample<>(event, weight));
    if (taken.incrementAndGet() % QUOTA == 0) {
      stride = Math.min(MAX_STRIDE, 2 * stride);
    }
  }

  void drain(ObjIntConsumer<T> consumer) {
    int count = taken.getAndSet(0);
    if (count < QUOTA / 4) {
      stride = Math.max(1, stride / 2);
    }
    for (int i = 0; i < count; i++) {
      Sample<T> sample = queue.remove();
      consumer.accept(sample.event(), sample.weight());
    }
  }
}
