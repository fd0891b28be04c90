package inlay.proxy.acme;

import static java.util.Objects.requireNonNull;

import inlay.blocks.page.Digest;
import inlay.blocks.store.KeyValueStore;
import inlay.proxy.server.AcmeSettings;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Certificates;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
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
 * expire.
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
  private record Authority(AcmeSettings settings, AcmeClient client, SealedStore shared) {
    /** No host has this name, which has an underscore. */
    String accountName() {
      return "account_" + Digest.hex(settings.directory().toString()).substring(0, 12);
    }
  }

  private final Certificates certificates;
  private final AcmeFiles files;
  private final KeyValueStore store;
  private final InstantSource clock;
  private final Challenges challenges;
  private final OrderLease lease;
  private final ScheduledExecutorService ticks =
      Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("inlay-acme", true));
  private final ExecutorService callers =
      Executors.newCachedThreadPool(new DefaultThreadFactory("inlay-acme-call", true));

  private final Map<String, Future<HostState>> calls = new HashMap<>();
  private Map<String, ManagedHost> hosts = Map.of();
  private @Nullable Authority authority;
  private Optional<AccountKey> account = Optional.empty();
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
    this.files = new AcmeFiles(stateDirectory);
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
    Map<String, ManagedHost> managed = new LinkedHashMap<>();
    if (acme.isPresent()) {
      AcmeSettings settings = acme.get();
      String directory = settings.directory().toString();
      var next =
          new Authority(
              settings,
              new AcmeClient(settings, challenges, clock),
              new SealedStore(store, settings.secret().orElse(token), settings.directory()));
      for (String name : names) {
        ManagedHost known = hosts.get(name);
        managed.put(
            name,
            known != null ? known : new ManagedHost(name, directory, files, certificates.issued()));
      }
      if (authority == null || !authority.accountName().equals(next.accountName())) {
        account = files.read(next.accountName(), AccountKey.class);
      }
      for (ManagedHost host : managed.values()) {
        boolean reloaded = hosts.containsKey(host.name);
        host.update(reloaded ? host.state().under(directory).withShortestBackoff() : host.state());
        if (!reloaded) {
          settings
              .refusal(host.name)
              .ifPresent(why -> LOG.warn("No certificate for {}: {}", host.name, why));
        }
      }
      authority = next;
    } else {
      authority = null;
    }
    hosts = managed;
    certificates.issued().keySet().retainAll(managed.keySet());
    if (authority == null) {
      status = List.of();
    } else {
      merge(authority, true);
      report(authority);
    }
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
    Authority current = authority;
    if (current == null) {
      return;
    }
    try {
      takeResults();
      hosts.values().forEach(ManagedHost::saveIfUnsaved);
      merge(current, false);
      startCalls(current);
    } catch (CompletionException noAnswer) {
      redisUp = false;
    } catch (RuntimeException e) {
      LOG.error("Could not look after the certificates", e);
    }
    report(current);
  }

  private void takeResults() {
    for (String name : List.copyOf(calls.keySet())) {
      if (requireNonNull(calls.get(name)).isDone()) {
        try {
          HostState next = requireNonNull(calls.remove(name)).get();
          Optional.ofNullable(hosts.get(name)).ifPresent(host -> host.updateIfNewer(next));
        } catch (ExecutionException | InterruptedException e) {
          throw new IllegalStateException("the call for " + name + " broke off", e);
        }
      }
    }
  }

  private void merge(Authority current, boolean everything) {
    long now = clock.millis();
    try {
      if (lease.isNewEpoch(now) || everything || !redisUp) {
        hosts.values().forEach(ManagedHost::forgetMerge);
        mergeAccount(current);
      }
      hosts.values().forEach(host -> host.mergeIfDue(current.shared(), now));
      redisUp = true;
    } catch (CompletionException noAnswer) {
      redisUp = false;
    }
  }

  private void mergeAccount(Authority current) {
    current
        .shared()
        .merge(current.accountName(), account, AccountKey.class, AccountKey.AGE)
        .filter(shared -> !account.equals(Optional.of(shared)))
        .ifPresent(shared -> useAccount(current, shared));
  }

  private void useAccount(Authority current, AccountKey key) {
    account = Optional.of(key);
    try {
      files.write(current.accountName(), key);
    } catch (IOException e) {
      LOG.warn("Could not save the ACME account's key: {}", e.toString());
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
      mergeAccount(current);
      merge(current, false);
    }
    for (ManagedHost host : due(current, now)) {
      if (account.isEmpty()) {
        useAccount(current, AccountKey.generate());
        merge(current, true);
      }
      calls.put(
          host.name, callers.submit(call(current.client(), host, account.orElseThrow(), now)));
    }
  }

  /** Those that there is room for, the ones that have failed least often first. */
  private List<ManagedHost> due(Authority current, long now) {
    return hosts.values().stream()
        .filter(host -> !calls.containsKey(host.name))
        .filter(host -> host.state().mayOrder(now) || host.state().needsRenewalInfo(now))
        .filter(host -> redisUp || host.state().isUrgent(now))
        .filter(host -> current.settings().refusal(host.name).isEmpty())
        .sorted(Comparator.comparingInt(host -> host.state().lastAttempt().failures()))
        .limit(CALLS_AT_ONCE - calls.size())
        .toList();
  }

  private static Callable<HostState> call(
      AcmeClient client, ManagedHost host, AccountKey key, long now) {
    Optional<X509Certificate> issued = host.issued();
    if (host.state().needsRenewalInfo(now)) {
      HostState state = host.state();
      return () -> client.askWhenToRenew(state, issued.orElseThrow(), key);
    }
    host.update(host.state().ordering(now));
    HostState state = host.state();
    return () -> client.order(host.name, state, issued, key);
  }

  private void report(Authority current) {
    long now = clock.millis();
    status =
        hosts.values().stream().map(host -> host.status(obstacle(current, host, now))).toList();
  }

  private Optional<String> obstacle(Authority current, ManagedHost host, long now) {
    if (!host.state().needsCertificate(now)) {
      return Optional.empty();
    }
    boolean waiting = !redisUp && !host.state().isUrgent(now);
    return current
        .settings()
        .refusal(host.name)
        .or(() -> Optional.of(NO_REDIS).filter(why -> waiting));
  }

  /** Keeps what has arrived, and gives up the orders under way. */
  @Override
  public synchronized void close() {
    ticks.shutdown();
    try {
      if (authority != null) {
        takeResults();
        if (redisUp) {
          merge(authority, false);
          lease.release();
        }
      }
    } catch (CompletionException noAnswer) {
      LOG.debug("The lease is left to expire", noAnswer);
    } finally {
      authority = null;
      callers.shutdownNow();
    }
  }
}
