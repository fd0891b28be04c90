package inlay.proxy.origin;

import inlay.proxy.origin.AddressTable.Usage;
import inlay.proxy.origin.OriginJob.Interest;
import inlay.proxy.origin.OriginJob.Kind;
import inlay.proxy.origin.OriginJob.Stage;
import inlay.proxy.origin.OriginJob.Verdict;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides which request goes to the origin next, and which is refused.
 *
 * <p>Each waiting reader adds a weight to a job, and the heaviest job goes first. The weight falls
 * as the reader's address takes more, so a flood waits behind everyone else, while the readers
 * behind one shared address still order its jobs by their number. Between kinds, a job's weight is
 * divided by the places that its kind has, so a long queue of misses cannot lock editors out.
 *
 * <p>It has no threads or I/O, and is not thread-safe. Each call but {@link #tick} and {@link
 * #load} takes time in the logarithm of the queue's length.
 */
final class OriginScheduler {
  /** A kind with no request at the origin gets one place when its next job has waited this long. */
  private static final long STARVED_AFTER_MILLIS = 500;

  /** The origin counts as saturated for a job that has waited this long. */
  private static final long SATURATED_AFTER_MILLIS = 1_000;

  /** However many addresses share the queue, one may have this many jobs in it. */
  private static final int MIN_SHARE = 128;

  /** The settings {@code upstream.fetches}, {@code bypasses}, {@code queue} and its timeout. */
  record Bounds(int fetches, int bypasses, int queue, long queueTimeoutMillis) {}

  private final LongSupplier millis;
  private final AddressTable addresses = new AddressTable();
  private final WaitingJobs waiting = new WaitingJobs();
  private final RunningJobs running = new RunningJobs();
  private Bounds bounds;

  /** {@code millis} is a clock that never goes back. */
  OriginScheduler(Bounds bounds, LongSupplier millis) {
    this.bounds = bounds;
    this.millis = millis;
  }

  void setBounds(Bounds next) {
    bounds = next;
    dispatch();
  }

  /** Counts a request from the network, whose weight {@code scale} may change. */
  Interest addReader(OriginJob job, String network, LongUnaryOperator scale) {
    Usage usage = addresses.seen(network, millis.getAsLong());
    return add(new Interest(job, usage, scale.applyAsLong(usage.weight())));
  }

  /** Keeps the job in the queue, behind all that a reader waits for. May be repeated. */
  void addBackgroundInterest(OriginJob job) {
    if (job.weight % AddressTable.MIN_WEIGHT < AddressTable.BACKGROUND_WEIGHT) {
      add(new Interest(job, null, AddressTable.BACKGROUND_WEIGHT));
    }
  }

  private Interest add(Interest interest) {
    if (!hasLeftTheQueue(interest.job)) {
      interest.job.interests.add(interest);
      reweigh(interest, 1);
    }
    return interest;
  }

  /**
   * Drops a waiting job that nobody else wants. One that was sent keeps its place and still counts
   * against the address, because the origin goes on working. May be repeated.
   */
  void withdraw(Interest interest) {
    if (!hasLeftTheQueue(interest.job) && interest.job.interests.remove(interest)) {
      reweigh(interest, -1);
      dropIfUnwanted(interest.job);
    }
  }

  private static boolean hasLeftTheQueue(OriginJob job) {
    return job.stage != Stage.NEW && job.stage != Stage.WAITING;
  }

  private void reweigh(Interest interest, int sign) {
    OriginJob job = interest.job;
    if (interest.address != null) {
      interest.address.unanswered += sign;
    }
    waiting.update(
        job,
        () -> {
          job.weight += sign * interest.weight;
          if (job.kind == Kind.FETCH || job.kind == Kind.BACKGROUND) {
            job.kind = job.weight < AddressTable.MIN_WEIGHT ? Kind.BACKGROUND : Kind.FETCH;
          }
        });
  }

  /**
   * The job's verdict comes now or later. If there is room, even one that nobody wants is sent: its
   * client may only have closed its own half of the connection.
   */
  void submit(OriginJob job) {
    job.stage = Stage.WAITING;
    job.queuedAt = millis.getAsLong();
    waiting.add(job);
    dispatch();
    dropIfUnwanted(job);
    // An old job is refused before a new one, which other readers may yet join.
    Usage address = job.onlyReader;
    if (address != null && isOverShare(address)) {
      refuse(address.unshared.iterator().next());
    }
    if (waiting.oldestFirst().size() > bounds.queue()) {
      OriginJob last = waiting.last();
      OriginJob older = waiting.oldestLike(last);
      refuse(hasWaited(older, SATURATED_AFTER_MILLIS) ? older : last);
    }
  }

  /** Ends a job that was never submitted, so that it no longer counts against any address. */
  void close(OriginJob job) {
    if (job.stage == Stage.NEW) {
      end(job, Stage.FINISHED);
    }
  }

  /** The origin now has the whole of an upload, and starts to work on it. */
  void bodyReceived(OriginJob job) {
    job.awaitsBody = false;
    if (job.stage == Stage.SENT) {
      running.restart(job, millis.getAsLong());
    }
  }

  /** Frees a job's place. {@code answered} if its time shows how loaded the origin is. */
  void finished(OriginJob job, boolean answered) {
    running.remove(job, answered, millis.getAsLong());
    end(job, Stage.FINISHED);
    dispatch();
  }

  /** To be called a few times a second. */
  void tick() {
    long now = millis.getAsLong();
    running.discountOverdue(now);
    waiting.oldestFirst().stream()
        .takeWhile(job -> hasWaited(job, bounds.queueTimeoutMillis()))
        .toList()
        .forEach(this::refuse);
    addresses.forgetIdle(now);
    dispatch();
  }

  private void dispatch() {
    for (OriginJob job = next(); job != null; job = next()) {
      waiting.remove(job);
      running.add(job, millis.getAsLong());
      double part = 1.0 / Math.max(1, job.interests.size());
      job.forEachAddress(address -> address.sent(part));
      job.stage = Stage.SENT;
      job.verdict.complete(Verdict.SEND);
    }
    if (!waiting.of(Kind.FETCH).isEmpty() || !waiting.of(Kind.BYPASS).isEmpty()) {
      running.noteWaiters(millis.getAsLong());
    }
  }

  private @Nullable OriginJob next() {
    OriginJob best = null;
    for (Kind kind : Kind.values()) {
      OriginJob first = waiting.of(kind).isEmpty() ? null : waiting.of(kind).first();
      if (first == null || !isBelowCeiling(first)) {
        continue;
      }
      // Background work must not take the only place that readers' fetches have.
      if (running.counted(kind) == 0
          && hasWaited(first, STARVED_AFTER_MILLIS)
          && (kind != Kind.BACKGROUND || bounds.fetches() > 1)) {
        return first;
      }
      if (best == null || claim(first) > claim(best)) {
        best = first;
      }
    }
    return running.isBelowLimit(millis.getAsLong()) ? best : null;
  }

  private double claim(OriginJob job) {
    return job.weight / (1.0 + running.counted(job.kind));
  }

  /**
   * The last quarter of a ceiling is for jobs with an ordinary reader's weight, so that one address
   * cannot fill it with slow uploads or long polls.
   */
  private boolean isBelowCeiling(OriginJob job) {
    boolean fetch = job.kind == Kind.FETCH || job.kind == Kind.BACKGROUND;
    int ceiling = fetch ? bounds.fetches() : bounds.bypasses();
    int taken = fetch ? running.of(Kind.FETCH) + running.of(Kind.BACKGROUND) : running.of(job.kind);
    return taken < ceiling - (job.weight < AddressTable.FULL_WEIGHT ? ceiling / 4 : 0);
  }

  private boolean hasWaited(OriginJob job, long duration) {
    return millis.getAsLong() - job.queuedAt >= duration;
  }

  /** An address that is alone has the whole queue as its share. */
  private boolean isOverShare(Usage address) {
    return addresses.size() > 1
        && address.unshared.size() > Math.max(MIN_SHARE, bounds.queue() / addresses.size())
        && hasWaited(address.unshared.iterator().next(), SATURATED_AFTER_MILLIS);
  }

  private void refuse(OriginJob job) {
    Usage address = job.onlyReader;
    if (address != null && isOverShare(address)) {
      address.refused++;
      drop(job, Verdict.OVER_SHARE);
    } else {
      drop(job, Verdict.BUSY);
    }
  }

  private void dropIfUnwanted(OriginJob job) {
    if (job.stage == Stage.WAITING && job.interests.isEmpty()) {
      drop(job, Verdict.ABANDONED);
    }
  }

  private void drop(OriginJob job, Verdict verdict) {
    waiting.remove(job);
    end(job, Stage.REFUSED);
    job.verdict.complete(verdict);
  }

  private static void end(OriginJob job, Stage stage) {
    job.stage = stage;
    job.forEachAddress(address -> address.unanswered--);
    job.interests.clear();
  }

  QueueLoad load() {
    Map<String, QueueLoad.Count> byKind = new LinkedHashMap<>();
    for (Kind kind : Kind.values()) {
      byKind.put(kind.label(), new QueueLoad.Count(running.of(kind), waiting.of(kind).size()));
    }
    long now = millis.getAsLong();
    return QueueLoad.of(
        running.limit(),
        waiting.oldestFirst().stream().findFirst().map(job -> now - job.queuedAt).orElse(0L),
        byKind,
        addresses.heldBack());
  }
}
