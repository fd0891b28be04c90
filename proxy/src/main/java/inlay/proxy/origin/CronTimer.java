package inlay.proxy.origin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.KeyValueStore;
import inlay.blocks.store.SiteLog;
import inlay.proxy.config.Section;
import inlay.proxy.http.Url;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Calls a URL on the origin once a period, from whichever node asks first. WordPress runs its
 * scheduled work only when a request reaches PHP, which a hit never does.
 */
public final class CronTimer {
  private static final int MAX_RESPONSE_BYTES = 1 << 20;

  /** The timer's settings. */
  public record Schedule(Url url, Duration every) {
    public static Optional<Schedule> read(Section root) {
      Section cron = root.section("cron").only("url", "every");
      return root.has("cron")
          ? Optional.of(
              new Schedule(
                  cron.required("url", Url::parse, "https://news.example/wp-cron.php"),
                  cron.duration("every", "1m", "1s", "1d")))
          : Optional.empty();
    }
  }

  private final SiteLog logger = SiteLog.of(CronTimer.class);
  private final Schedule schedule;
  private final InternalClient internalClient;
  private final KeyValueStore values;
  private CompletableFuture<?> call = completedFuture(true);
  private long lastPeriod = -1;
  private volatile boolean failing;

  public CronTimer(Schedule schedule, InternalClient internalClient, KeyValueStore values) {
    this.schedule = schedule;
    this.internalClient = internalClient;
    this.values = values;
  }

  /**
   * Called from one thread. While Redis is down every node makes the call, which is safe because
   * WordPress has its own lock.
   */
  public void tick(long now) {
    long period = now / schedule.every().toMillis();
    if (period != lastPeriod && call.isDone()) {
      lastPeriod = period;
      call =
          values
              .swap("cron:" + period, null, new byte[] {1}, schedule.every().multipliedBy(2))
              .exceptionally(unreachable -> true)
              .thenCompose(claimed -> claimed ? fetch() : completedFuture(false));
    }
  }

  private CompletableFuture<Boolean> fetch() {
    return internalClient
        .get(schedule.url(), MAX_RESPONSE_BYTES)
        .handle(
            (response, failure) -> {
              boolean failed = failure != null || response.status() >= 300;
              if (failed && !failing) {
                logger.warn(
                    "cron.url gave {}",
                    failure == null ? response.status() : OriginFailure.of(failure).getMessage());
              }
              failing = failed;
              return !failed;
            });
  }
}
