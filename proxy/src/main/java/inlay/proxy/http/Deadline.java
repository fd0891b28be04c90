package inlay.proxy.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A deadline on one event loop. Extending it reads the clock but schedules no task, so a connection
 * can do that on every request.
 */
public final class Deadline {
  private final EventLoop loop;
  private final Runnable action;
  private @Nullable Future<?> task;
  private long taskAt;
  private long deadline;
  private boolean armed;

  public Deadline(EventLoop loop, Runnable action) {
    this.loop = loop;
    this.action = action;
  }

  public void set(Duration fromNow) {
    deadline = System.nanoTime() + fromNow.toNanos();
    armed = true;
    if (task == null || deadline - taskAt < 0) {
      schedule();
    }
  }

  public void clear() {
    armed = false;
  }

  /** Clears the deadline and cancels its task, for when the connection is done with it. */
  public void close() {
    armed = false;
    unschedule();
  }

  private void schedule() {
    unschedule();
    taskAt = deadline;
    task = loop.schedule(this::check, deadline - System.nanoTime(), NANOSECONDS);
  }

  private void unschedule() {
    if (task != null) {
      task.cancel(false);
      task = null;
    }
  }

  private void check() {
    task = null;
    if (armed && deadline - System.nanoTime() > 0) {
      schedule();
    } else if (armed) {
      armed = false;
      action.run();
    }
  }
}
