package inlay.proxy.acme;

import static java.util.Objects.requireNonNull;

import inlay.blocks.store.Failures;
import inlay.blocks.store.KeyValueStore;
import inlay.proxy.server.AcmeSettings;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Certificates;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets and renews one certificate for each host, so that a host that fails holds up no other.
 *
 * <p>A node's disk is the record, and Redis only carries copies. Twice a second the renewer merges
 * the two, and if work is due it takes the {@link OrderLease}, merges again, and hands the work to
 * other threads. It keeps the lease until their results are in Redis. Without an answer from Redis
 * it cannot know what other nodes have, so it orders only for a certificate that is about to
 * expire. The same holds while it cannot read or write its files.
 *
 * <p>All state is guarded by this object's lock, which no event loop takes.
 */
public final class CertificateRenewer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CertificateRenewer.class);
  private static final long TICK_MILLIS = 500;
  private static final int CALLS_AT_ONCE = 8;
  private static final Duration SETTLE = Duration.ofSeconds(10);
  private static final String NO_REDIS = "waiting for Redis, since another node may have one";

  /** What depends on the settings. */
  private record Authority(
      AcmeSettings settings, AcmeClient client, SealedStore shared, ManagedAccount account) {}

  private final Certificates certificates;
  private final Path stateDirectory;
  private final KeyValueStore store;
  private final InstantSource clock;
  private final Challenges challenges;
  private final OrderLease lease;
  private final ScheduledExecutorService ticks =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("inlay-acme", true));
  private final ExecutorService callers =
      Executors.newCachedThreadPool(new DefaultThreadFactory("inlay-acme-call", true));

  /** A call outlasts a reload that drops its host, so that its certificate is still saved. */
  private final Map<ManagedHost, Future<HostState>> calls = new HashMap<>();

  private List<ManagedHost> hosts = List.of();
  private @Nullable Authority authority;
  private boolean redisUp = true;
  private volatile List<CertificateStatus> status = List.of();

  /** {@code store} is in Redis if it is {@code shared}, and otherwise in this node's memory. */
  public CertificateRenewer(
      Certificates certificates,
      Path stateDirectory,
      KeyValueStore store,
      boolean shared,
      InstantSource clock) {
    this.certificates = certificates;
    this.stateDirectory = stateDirectory;
    this.store = store;
    this.clock = clock;
    this.challenges = new Challenges(store);
    this.lease = new OrderLease(store, shared ? SETTLE : Duration.ZERO);
  }

  /**
   * Returns once the certificates that are on disk or in Redis are in use.
   *
   * @param token seals the keys in Redis, unless the settings have a secret for that
   */
  public synchronized void configure(
      Optional<AcmeSettings> acme, List<String> names, String token) {
    if (acme.isEmpty()) {
      authority = null;
      hosts = List.of();
      status = List.of();
    } else {
      AcmeSettings settings = acme.get();
      AcmeFiles files = AcmeFiles.of(stateDirectory, settings);
      authority =
          new Authority(
              settings,
              new AcmeClient(settings, challenges, clock),
              new SealedStore(store, settings.secret().orElse(token), settings.directory()),
              new ManagedAccount(files));
      hosts = manage(names, files, settings);
      merge(authority, true);
      publish(authority);
    }
    certificates.issued().keySet().retainAll(Set.copyOf(names));
  }

  private List<ManagedHost> manage(List<String> names, AcmeFiles files, AcmeSettings settings) {
    Map<String, ManagedHost> known = new HashMap<>();
    Stream.concat(hosts.stream(), calls.keySet().stream())
        .filter(host -> host.files.equals(files))
        .forEach(host -> known.put(host.name, host));
    List<ManagedHost> managed = new ArrayList<>();
    for (String name : names) {
      ManagedHost host = known.get(name);
      if (host != null) {
        host.update(host.state().withShortestBackoff());
      } else {
        host = new ManagedHost(name, files);
        settings.refusal(name).ifPresent(why -> LOG.warn("No certificate for {}: {}", name, why));
      }
      managed.add(host);
    }
    return managed;
  }

  /** Called once the node listens, since the authority connects to it. */
  public void start() {
    ticks.scheduleWithFixedDelay(this::tick, 0, TICK_MILLIS, TimeUnit.MILLISECONDS);
  }

  public Challenges challenges() {
    return challenges;
  }

  public List<CertificateStatus> status() {
    return status;
  }

  private synchronized void tick() {
    try {
      takeResults();
      Authority current = authority;
      if (current != null) {
        current.account().syncWithDisk();
        hosts.forEach(ManagedHost::syncWithDisk);
        merge(current, false);
        try {
          startCalls(current);
        } catch (CompletionException noAnswer) {
          redisUp = false;
        }
        publish(current);
      }
    } catch (RuntimeException e) {
      LOG.error("Could not look after the certificates", e);
    }
  }

  private void takeResults() {
    for (ManagedHost host : List.copyOf(calls.keySet())) {
      if (requireNonNull(calls.get(host)).isDone()) {
        try {
          host.updateIfNewer(requireNonNull(calls.remove(host)).get());
        } catch (ExecutionException | InterruptedException e) {
          LOG.error("The call to the authority for {} failed inside Inlay", host.name, e);
          host.update(host.state().failed(clock.millis(), Failures.reason(e), Duration.ZERO));
        }
      }
    }
  }

  private void merge(Authority current, boolean everything) {
    long now = clock.millis();
    try {
      if (lease.isNewEpoch(now) || everything || !redisUp) {
        hosts.forEach(ManagedHost::forgetMerge);
        current.account().merge(current.shared());
      }
      hosts.forEach(host -> host.mergeIfDue(current.shared(), now));
      redisUp = true;
    } catch (CompletionException noAnswer) {
      redisUp = false;
    }
  }

  private void startCalls(Authority current) {
    long now = clock.millis();
    if (redisUp) {
      if (calls.isEmpty() && due(current, now).isEmpty()) {
        lease.release();
        return;
      }
      if (!lease.acquire(now) || due(current, now).isEmpty()) {
        return;
      }
      // The last holder may have finished the work since the last merge.
      merge(current, false);
      current.account().merge(current.shared());
      // If no node had an account key, this makes one and shares it.
      current.account().key();
      current.account().merge(current.shared());
    }
    due(current, now).forEach(host -> startCall(current, host, now));
  }

  /** Those that there is room for, the ones that have failed least often first. */
  private List<ManagedHost> due(Authority current, long now) {
    return hosts.stream()
        .filter(host -> !calls.containsKey(host))
        .filter(host -> host.state().mayOrder(now) || host.state().needsRenewalInfo(now))
        .filter(host -> host.state().isUrgent(now) || obstacle(current, host, now).isEmpty())
        .filter(host -> redisUp || host.state().isUrgent(now))
        .sorted(Comparator.comparingInt(host -> host.state().lastAttempt().failures()))
        .limit(CALLS_AT_ONCE - calls.size())
        .toList();
  }

  private void startCall(Authority current, ManagedHost host, long now) {
    AcmeClient client = current.client();
    AccountKey key = current.account().key();
    Optional<X509Certificate> issued = host.issued();
    HostState before = host.state();
    if (before.needsRenewalInfo(now)) {
      calls.put(
          host, callers.submit(() -> client.askWhenToRenew(before, issued.orElseThrow(), key)));
      return;
    }
    HostState ordering = before.ordering(now);
    host.update(ordering);
    // A certificate that cannot be saved would be ordered again at each start.
    Optional<String> unsaved = host.diskProblem().filter(why -> !before.isUrgent(now));
    if (unsaved.isPresent()) {
      host.update(ordering.failed(now, unsaved.get(), Duration.ZERO));
    } else {
      calls.put(host, callers.submit(() -> client.order(host.name, ordering, issued, key)));
    }
  }

  /** Puts the hosts' certificates in use, and their states in {@link #status}. */
  private void publish(Authority current) {
    long now = clock.millis();
    for (ManagedHost host : hosts) {
      host.certificate().ifPresent(each -> certificates.issued().put(host.name, each));
    }
    status = hosts.stream().map(host -> host.status(obstacle(current, host, now))).toList();
  }

  /** What keeps this node from ordering, unless the host's certificate is about to expire. */
  private Optional<String> obstacle(Authority current, ManagedHost host, long now) {
    boolean waiting = !redisUp && host.state().needsCertificate(now) && !host.state().isUrgent(now);
    return current
        .settings()
        .refusal(host.name)
        .or(host::diskProblem)
        .or(current.account()::diskProblem)
        .or(() -> Optional.of(NO_REDIS).filter(why -> waiting));
  }

  /** Keeps what has arrived, and gives up the orders under way. */
  @Override
  public synchronized void close() {
    ticks.shutdown();
    try {
      takeResults();
      if (authority != null && redisUp) {
        merge(authority, false);
        lease.release();
      }
    } catch (CompletionException noAnswer) {
      LOG.debug("The lease is left to expire", noAnswer);
    } finally {
      authority = null;
      callers.shutdownNow();
    }
  }
}
