package inlay.proxy.site;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/**
 * One site's way to the node's workers. It has no more tasks in their queue than there are workers,
 * and keeps the rest itself, so sites take turns however many tasks one of them has.
 */
final class WorkerLane implements Executor {
  private final Executor workers;
  private final int most;
  private final Queue<Runnable> waiting = new ArrayDeque<>(0);
  private int submitted;

  WorkerLane(Executor workers, int most) {
    this.workers = workers;
    this.most = most;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (submitted < most) {
      workers.execute(() -> run(task));
      submitted++;
    } else {
      waiting.add(task);
    }
  }

  private void run(Runnable task) {
    try {
      task.run();
    } finally {
      submitNext();
    }
  }

  private synchronized void submitNext() {
    submitted--;
    if (!waiting.isEmpty()) {
      try {
        execute(waiting.remove());
      } catch (RejectedExecutionException stopping) {
        // The workers are the last to stop, after every site has saved its state.
        waiting.clear();
      }
    }
  }
}
