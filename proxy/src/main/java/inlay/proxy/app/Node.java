package inlay.proxy.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.assemble.HotCopies;
import inlay.blocks.store.sqlite.StateDatabase;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.config.BadSettings;
import inlay.proxy.flow.Buffers;
import inlay.proxy.flow.SlowClientLimiter;
import inlay.proxy.flow.Tiers;
import inlay.proxy.http.Response;
import inlay.proxy.http.Transport;
import inlay.proxy.metrics.Metrics;
import inlay.proxy.newsroom.NewsroomFeature;
import inlay.proxy.server.Certificates;
import inlay.proxy.server.Listener;
import inlay.proxy.store.Flights;
import inlay.proxy.store.MemoryPages;
import inlay.proxy.store.SharedPages;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running Inlay: starts its parts in order, reloads its settings, and stops them in reverse.
 */
public final class Node implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Node.class);
  private static final long TICK_MILLIS = 250;
  private static final long CHORES_SECONDS = 2;

  /** Of {@code pages.memory}, for whole copies of hot pages. */
  private static final double HOT_SHARE = 0.10;

  private static final long BUFFER_BYTES = 24 << 20;

  /** More than bodies being read may take, so that a reader of a new page is never a straggler. */
  private static final long STRAGGLER_BYTES = 2 * BUFFER_BYTES;

  private final Supplier<Settings> source;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final List<Listener> readers = new CopyOnWriteArrayList<>();
  private final Settings first;
  private final ScheduledExecutorService chores;
  private final Parts parts;
  private final Listener admin;
  private volatile Wiring wiring;
  private volatile boolean stopping;

  /** Starts serving. {@code source} is asked again at each reload. */
  public Node(Supplier<Settings> source, InstantSource clock) throws IOException {
    StateDatabase.preload();
    this.source = source;
    this.first = source.get();
    this.chores = Executors.newSingleThreadScheduledExecutor(threads("chores"));
    boolean started = false;
    try {
      parts = parts(first.store(), clock);
      wiring = new Wiring(first, parts, routes());
      opened.push(() -> wiring.close());
      parts.stores().start();
      ScheduledExecutorService ticker =
          stopped(Executors.newSingleThreadScheduledExecutor(threads("tick")));
      ticker.scheduleWithFixedDelay(
          guarded(() -> tick(clock.millis())), TICK_MILLIS, TICK_MILLIS, MILLISECONDS);
      stopped(chores)
          .scheduleWithFixedDelay(guarded(this::doChores), CHORES_SECONDS, CHORES_SECONDS, SECONDS);
      readers.add(
          new Listener(parts.transport(), first.server().listen(), false, () -> wiring.readers()));
      if (first.server().tls().isPresent()) {
        readers.add(
            new Listener(
                parts.transport(),
                first.server().tls().get().listen(),
                true,
                () -> wiring.readers()));
      }
      admin = new Listener(parts.transport(), first.admin().listen(), false, () -> wiring.admin());
      started = true;
    } finally {
      if (!started) {
        closeParts();
      }
    }
  }

  private Parts parts(StoreSettings store, InstantSource clock) throws IOException {
    Path directory = keep(new StateDirectory(store.stateDirectory())).path();
    int cores = Runtime.getRuntime().availableProcessors();
    ExecutorService workers =
        stopped(Executors.newFixedThreadPool(Math.max(2, cores), threads("worker")));
    Stores stores = keep(Stores.open(store, directory, clock, workers));
    double forPages = store.memory() * (1 - HOT_SHARE - Wiring.FRAGMENT_SHARE);
    // Bodies on their way to readers come out of the pages' share, as far as that can spare them.
    var memory = new MemoryPages((long) (forPages - Math.min(forPages / 6, BUFFER_BYTES * 4 / 3)));
    var hotCopies =
        new HotCopies(
            (long) (store.memory() * HOT_SHARE),
            stopped(Executors.newSingleThreadExecutor(threads("compress"))),
            clock);
    Optional<SharedPages> shared =
        stores.pages().map(shelf -> new SharedPages(shelf, memory, stores.purges(), workers));
    var tiers =
        new Tiers(
            memory,
            shared,
            new Flights<>(clock),
            hotCopies,
            new Buffers(BUFFER_BYTES),
            new SlowClientLimiter(STRAGGLER_BYTES, memory, hotCopies),
            stores.purges(),
            clock,
            workers);
    Metrics metrics = keep(new Metrics());
    Operations operations = keep(new Operations(stores, tiers, metrics, () -> readers));
    NewsroomFeature newsroom =
        keep(
            new NewsroomFeature(
                new NewsroomFeature.Parts(
                    stores.redis(),
                    stores.tables(),
                    stores.values(),
                    stores.purges(),
                    clock,
                    workers)));
    return new Parts(
        keep(Transport.open(cores)), stores, tiers, metrics, newsroom, operations, directory);
  }

  private List<Route> routes() {
    return List.of(
        // Health is the node's own: it goes on serving without Redis or the origin.
        Route.open(
            "GET",
            "/healthz",
            0,
            call ->
                completedFuture(
                    Response.own(
                        stopping ? 503 : 200,
                        "text/plain",
                        (stopping ? "stopping\n" : "ok\n").getBytes(UTF_8)))),
        Route.guarded(
            "POST",
            "/reload",
            0,
            call ->
                CompletableFuture.supplyAsync(this::reload, chores)
                    .thenApply(
                        problem ->
                            problem
                                .map(message -> Json.error(422, message))
                                .orElseGet(() -> Json.response(200, Map.of("reloaded", true))))));
  }

  /**
   * Reads the settings again. Gives the problem if that fails, and the old settings then run on.
   */
  public synchronized Optional<String> reload() {
    try {
      Settings next = source.get();
      List<String> fixed = next.needingRestart(first);
      if (!fixed.isEmpty()) {
        throw new BadSettings("only a restart can change " + String.join(", ", fixed));
      }
      Wiring old = wiring;
      wiring = new Wiring(next, parts, routes());
      old.close();
      LOG.info("Reloaded the settings");
      return Optional.empty();
    } catch (BadSettings | IOException | UncheckedIOException | IllegalArgumentException e) {
      LOG.warn("Keeping the old settings: {}", e.getMessage());
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private void tick(long now) {
    wiring.tick(now);
    parts.newsroom().tick(now);
    parts.tiers().stragglers().sweep();
    parts.operations().tick(now);
  }

  private void doChores() {
    wiring.readers().certificates().ifPresent(Certificates::renew);
  }

  public Settings settings() {
    return wiring.settings();
  }

  /** Where readers connect: the plain listener, then the one with TLS if there is one. */
  public List<InetSocketAddress> addresses() {
    return readers.stream().map(Listener::address).toList();
  }

  public InetSocketAddress adminAddress() {
    return admin.address();
  }

  public String token() {
    return wiring.token().text();
  }

  public Stores stores() {
    return parts.stores();
  }

  Path directory() {
    return parts.directory();
  }

  /**
   * Lets responses under way finish, for {@code limits.drain-timeout} at most, then saves and
   * stops.
   */
  @Override
  public void close() {
    stopping = true;
    long deadline = System.nanoTime() + settings().server().limits().drainTimeout().toNanos();
    readers.forEach(Listener::drain);
    readers.forEach(listener -> listener.awaitDrained(deadline));
    admin.drain();
    admin.awaitDrained(deadline);
    closeParts();
  }

  private void closeParts() {
    for (AutoCloseable part = opened.poll(); part != null; part = opened.poll()) {
      try {
        part.close();
      } catch (Exception e) {
        LOG.error("Could not stop cleanly", e);
      }
    }
  }

  private <T extends AutoCloseable> T keep(T part) {
    opened.push(part);
    return part;
  }

  private <T extends ExecutorService> T stopped(T threads) {
    opened.push(
        () -> {
          threads.shutdown();
          threads.awaitTermination(5, SECONDS);
        });
    return threads;
  }

  private static ThreadFactory threads(String job) {
    return new DefaultThreadFactory("inlay-" + job, true);
  }

  /** An exception would end a repeating task for good. */
  private static Runnable guarded(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (RuntimeException e) {
        LOG.error("A background task failed", e);
      }
    };
  }
}
