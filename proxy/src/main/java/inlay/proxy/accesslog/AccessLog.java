package inlay.proxy.accesslog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.proxy.http.ResponseObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Event loops put lines on a queue without a lock, and one thread formats and writes them. When the
 * disk cannot keep up, lines are dropped and counted, and no reader waits. Each line carries its
 * settings, so a reload loses no line, and a failed reload changes nothing.
 */
public final class AccessLog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AccessLog.class);
  private static final long MAX_QUEUED_BYTES = 16 << 20;
  private static final int BATCH_CHARS = 64 << 10;
  private static final long PAUSE_MILLIS = 50;
  private static final long CLOSE_TIMEOUT_MILLIS = 2_000;

  private final InstantSource clock;
  private final Queue<Line> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong queuedBytes = new AtomicLong();
  private final LongAdder dropped = new LongAdder();
  private final Thread writer = new Thread(this::run, "inlay-access-log");
  private volatile boolean closed;
  private final Set<Optional<Path>> failing = new HashSet<>();

  public AccessLog(InstantSource clock) {
    this.clock = clock;
    writer.setDaemon(true);
  }

  /** Throws UncheckedIOException, worded for the operator, if the file cannot be written. */
  public synchronized ResponseObserver observer(AccessLogSettings settings) {
    settings.file().ifPresent(AccessLog::check);
    if (writer.getState() == Thread.State.NEW) {
      writer.start();
    }
    return (request, response, bytes, nanos) ->
        offer(Line.of(settings, clock.millis(), request, response, bytes, nanos));
  }

  private static void check(Path path) {
    try {
      LogFile.check(path);
    } catch (IOException e) {
      throw new UncheckedIOException("access-log.path: cannot write " + path + ": " + why(e), e);
    }
  }

  private static String why(IOException problem) {
    if (problem instanceof NoSuchFileException) {
      return "its directory does not exist";
    }
    return problem instanceof AccessDeniedException
        ? "this user has no permission"
        : String.valueOf(problem.getMessage()).replaceFirst(".*: ", "");
  }

  private void offer(Line line) {
    if (queuedBytes.get() > MAX_QUEUED_BYTES) {
      dropped.increment();
    } else {
      queuedBytes.addAndGet(line.weight());
      queue.add(line);
    }
  }

  public long dropped() {
    return dropped.sum();
  }

  private void run() {
    try (var file = new LogFile()) {
      while (!closed || !queue.isEmpty()) {
        if (!writeBatch(file)) {
          LockSupport.parkNanos(closed ? 0 : MILLISECONDS.toNanos(PAUSE_MILLIS));
        }
      }
    } catch (IOException e) {
      LOG.warn("Could not close the access log: {}", why(e));
    }
  }

  /** Writes whole lines, in one call for each file, and tells whether they filled a batch. */
  private boolean writeBatch(LogFile file) {
    Map<Optional<Path>, StringBuilder> byFile = new LinkedHashMap<>();
    int chars = 0;
    while (chars < BATCH_CHARS && !queue.isEmpty()) {
      Line line = queue.remove();
      StringBuilder text =
          byFile.computeIfAbsent(line.settings().file(), first -> new StringBuilder());
      int before = text.length();
      line.settings().format().write(line, text);
      chars += text.length() - before;
      queuedBytes.addAndGet(-line.weight());
    }
    byFile.forEach((path, text) -> write(path, text.toString(), file));
    return chars >= BATCH_CHARS;
  }

  private void write(Optional<Path> path, String text, LogFile file) {
    byte[] bytes = text.getBytes(UTF_8);
    try {
      if (path.isPresent()) {
        file.append(path.get(), bytes);
      } else {
        System.out.write(bytes);
        System.out.flush();
      }
      failing.remove(path);
    } catch (IOException e) {
      dropped.add(text.lines().count());
      if (failing.add(path)) {
        LOG.warn(
            "Dropping lines until the access log can be written to {}: {}",
            path.map(Path::toString).orElse("standard output"),
            why(e));
      }
    }
  }

  /** Writes what is queued, unless the file hangs. */
  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(writer);
    try {
      writer.join(CLOSE_TIMEOUT_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
