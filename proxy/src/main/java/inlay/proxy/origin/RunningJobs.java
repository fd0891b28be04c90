package inlay.proxy.origin;

import static java.util.Objects.requireNonNull;

import inlay.proxy.origin.OriginJob.Kind;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The jobs that are at the origin. Those that probably occupy a worker are counted against the
 * {@link AdaptiveLimit}. A long poll or a slow upload stops being counted, and is then bound only
 * by its kind's ceiling. Not thread-safe. Times are in milliseconds.
 */
final class RunningJobs {
  /** An upload that is still arriving after this long is waiting for its sender, not the origin. */
  private static final long UPLOAD_GRACE_MILLIS = 100;

  private static final class OfKind {
    final Set<OriginJob> counted = new HashSet<>();
    int all;
  }

  private final AdaptiveLimit limit = new AdaptiveLimit();
  private final Map<Kind, OfKind> byKind = new EnumMap<>(Kind.class);

  void add(OriginJob job, long now) {
    jobs(job.kind).all++;
    restart(job, now);
    job.conditions = limit.conditions(counted());
  }

  /** Counts the job as if it had just been sent. */
  void restart(OriginJob job, long now) {
    job.sentAt = now;
    jobs(job.kind).counted.add(job);
  }

  void remove(OriginJob job, boolean answered, long now) {
    jobs(job.kind).all--;
    jobs(job.kind).counted.remove(job);
    if (answered && !job.awaitsBody) {
      limit.answered(requireNonNull(job.conditions), now - job.sentAt, now);
    }
  }

  void discountOverdue(long now) {
    long overdueAfter = limit.overdueAfter();
    for (OfKind jobs : byKind.values()) {
      jobs.counted.removeIf(
          job -> now - job.sentAt >= (job.awaitsBody ? UPLOAD_GRACE_MILLIS : overdueAfter));
    }
  }

  /** Says that jobs are left waiting. Below the limit, only a ceiling can be the cause. */
  void noteWaiters(long now) {
    if (isBelowLimit(now)) {
      limit.ceilingReached(counted());
    }
  }

  boolean isBelowLimit(long now) {
    return counted() < limit.allowed(now);
  }

  int limit() {
    return limit.limit();
  }

  int of(Kind kind) {
    return jobs(kind).all;
  }

  int counted(Kind kind) {
    return jobs(kind).counted.size();
  }

  private int counted() {
    int sum = 0;
    for (OfKind jobs : byKind.values()) {
      sum += jobs.counted.size();
    }
    return sum;
  }

  private OfKind jobs(Kind kind) {
    return byKind.computeIfAbsent(kind, first -> new OfKind());
  }
}
