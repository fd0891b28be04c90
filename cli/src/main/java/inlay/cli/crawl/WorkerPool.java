package inlay.cli.crawl;

import inlay.proxy.http.Url;
import java.io.PrintStream;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import me.tongfei.progressbar.ConsoleProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** Works through URLs on a few threads, and draws a progress bar on {@code progress}. */
public record WorkerPool(int threads, PrintStream progress) {
  private static final int BAR_WIDTH = 78;

  /** The work on one URL. */
  public interface Job {
    void run(Url url) throws InterruptedException;
  }

  /** Stops early if a job throws, and rethrows that once the jobs under way have ended. */
  public void run(String verb, List<Url> urls, Job job) throws InterruptedException {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    var next = new AtomicInteger();
    try (ProgressBar bar = bar(verb, urls.size())) {
      Callable<Void> worker =
          () -> {
            try {
              for (int i = next.getAndIncrement(); i < urls.size(); i = next.getAndIncrement()) {
                job.run(urls.get(i));
                bar.step();
              }
              return null;
            } finally {
              next.set(urls.size());
            }
          };
      for (Future<Void> done : pool.invokeAll(Collections.nCopies(threads, worker))) {
        done.get();
      }
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException thrown ? thrown : new IllegalStateException(e);
    } finally {
      pool.shutdownNow();
    }
  }

  private ProgressBar bar(String verb, int total) {
    return new ProgressBarBuilder()
        .setTaskName(verb)
        .setInitialMax(total)
        .setStyle(ProgressBarStyle.ASCII)
        .setUpdateIntervalMillis(200)
        .setConsumer(new ConsoleProgressBarConsumer(progress, BAR_WIDTH))
        .build();
  }
}
