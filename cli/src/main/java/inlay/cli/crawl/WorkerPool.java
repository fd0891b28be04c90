package inlay.cli.crawl;

import inlay.proxy.http.Url;
import java.io.PrintStream;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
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
import org.jspecify.annotations.Nullable;

/**
 * Works through URLs on a few threads.
 *
 * @param progress where to draw a bar, if anywhere
 */
public record WorkerPool(int threads, Optional<PrintStream> progress) {
  private static final int BAR_WIDTH = 78;

  /** The work on one URL. */
  public interface Job {
    void run(Url link) throws BlockingClient.Gone, InterruptedException;
  }

  /** Gives the reason if it had to stop early. */
  public Optional<String> run(String verb, List<Url> links, Job job) throws InterruptedException {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    var next = new AtomicInteger();
    try (ProgressBar bar = bar(verb, links.size())) {
      Callable<Optional<String>> worker =
          () -> {
            try {
              for (int i = next.getAndIncrement(); i < links.size(); i = next.getAndIncrement()) {
                job.run(links.get(i));
                Optional.ofNullable(bar).ifPresent(ProgressBar::step);
              }
              return Optional.empty();
            } catch (BlockingClient.Gone e) {
              return Optional.of(String.valueOf(e.getMessage()));
            } finally {
              next.set(links.size());
            }
          };
      for (Future<Optional<String>> done : pool.invokeAll(Collections.nCopies(threads, worker))) {
        if (done.get().isPresent()) {
          return done.get();
        }
      }
      return Optional.empty();
    } catch (ExecutionException e) {
      throw new IllegalStateException(e.getCause());
    } finally {
      pool.shutdownNow();
    }
  }

  private @Nullable ProgressBar bar(String verb, int total) {
    return progress
        .map(
            terminal ->
                new ProgressBarBuilder()
                    .setTaskName(verb)
                    .setInitialMax(total)
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(200)
                    .setConsumer(new ConsoleProgressBarConsumer(terminal, BAR_WIDTH))
                    .build())
        .orElse(null);
  }
}
