package inlay.proxy.site;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Closes what it was given, last first. One failure does not keep the rest open. */
public final class OpenResources implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OpenResources.class);

  private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

  public <T extends AutoCloseable> T add(T resource) {
    open.push(resource);
    return resource;
  }

  /** A pool of daemon threads named {@code inlay-JOB}. */
  public <T extends ExecutorService> T threads(String job, Function<ThreadFactory, T> pool) {
    T threads = pool.apply(new DefaultThreadFactory("inlay-" + job, true));
    open.push(
        () -> {
          threads.shutdown();
          threads.awaitTermination(5, SECONDS);
        });
    return threads;
  }

  @Override
  public void close() {
    for (AutoCloseable resource = open.poll(); resource != null; resource = open.poll()) {
      try {
        resource.close();
      } catch (Exception e) {
        LOG.error("Could not stop cleanly", e);
      }
    }
  }
}
