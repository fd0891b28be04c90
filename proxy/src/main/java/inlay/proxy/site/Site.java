package inlay.proxy.site;

import static java.util.Objects.requireNonNull;

import inlay.blocks.store.SiteLog;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Listener;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One site behind Inlay: a {@link SiteState} that lasts, and a {@link SiteConfig} that each reload
 * replaces. A request keeps the config that it started with.
 */
public final class Site implements AutoCloseable {
  /** What a site needs of the node that serves it. */
  public interface Host {
    /** The listeners for readers, the plain one first; empty until they are bound. */
    List<Listener> listeners();

    /** Whether a reader who asks for this host name over https gets a certificate for it. */
    boolean hasCertificate(String name);

    /** Those of all sites: the files, then the hosts that ACME looks after. */
    List<CertificateStatus> certificates();
  }

  private static final int TICKS_UNTIL_QUIET = 8;
  private static final int QUIET_TICK_STRIDE = 8;

  private final boolean isTopLevel;
  private final String nameInLog;
  private final SiteLog logger;
  private final OpenResources resources = new OpenResources();
  private final SiteState state;
  private final Host host;
  private volatile @Nullable SiteConfig config;
  private boolean closed;
  private long lastActivity;
  private long quietTicks;

  /** Opens the site's stores. It serves nothing until {@link #apply}. */
  public Site(StoreSettings settings, NodeState node, Host host) throws IOException {
    this.host = host;
    isTopLevel = node.isTopLevel(settings.site());
    nameInLog = isTopLevel ? SiteLog.NO_NAME : settings.site();
    logger = SiteLog.building(nameInLog, () -> SiteLog.of(Site.class));
    try {
      state = SiteLog.building(nameInLog, () -> new SiteState(settings, node, resources));
    } catch (IOException | RuntimeException e) {
      resources.close();
      throw e;
    }
  }

  public PreparedSite prepare(Settings settings) throws IOException {
    return SiteLog.building(nameInLog, () -> PreparedSite.of(settings, state));
  }

  /**
   * Puts settings in force. The first call returns once the purge log has been read, so that the
   * site is ready for readers. Calls must not overlap.
   */
  public void apply(PreparedSite prepared) {
    SiteConfig old = config;
    config = SiteLog.building(nameInLog, () -> new SiteConfig(prepared, state, host));
    if (old == null) {
      state.stores.start();
    } else {
      old.close();
    }
  }

  public boolean hasWaitingRequests() {
    return state.waiting.count() > 0;
  }

  public SiteState state() {
    return state;
  }

  public SiteConfig config() {
    return requireNonNull(config);
  }

  /** Called a few times a second, from one thread, for the work that no reader starts. */
  public synchronized void tick(long now) {
    if (closed || skipsTick()) {
      return;
    }
    try {
      state.queue.tick();
      config().tick(now);
      state.tick(now);
      state.shares.measure();
    } catch (RuntimeException e) {
      logger.error("A background task failed", e);
    }
  }

  /**
   * Ticking hundreds of quiet sites at the full rate would cost the busy ones a share of a core.
   */
  private boolean skipsTick() {
    long activity = state.metrics.responses() + state.stores.purges().now();
    boolean busy =
        activity != lastActivity
            || state.waiting.count() > 0
            || state.streams.isAnyOpen()
            || isTopLevel
            || config().settings().cdn().isPresent();
    lastActivity = activity;
    quietTicks = busy ? 0 : quietTicks + 1;
    return quietTicks > TICKS_UNTIL_QUIET && quietTicks % QUIET_TICK_STRIDE != 0;
  }

  /** Closes the origin's connections as they fall idle. The event loops must still be running. */
  public void retire() {
    if (config != null) {
      config.close();
    }
  }

  /** Saves and closes the stores. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    resources.close();
  }
}
