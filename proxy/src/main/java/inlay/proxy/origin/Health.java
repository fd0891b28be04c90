package inlay.proxy.origin;

import inlay.blocks.store.SiteLog;
import java.net.URI;

/**
 * Whether one server is up. Only refused connections and failed health checks mark it down. A 500
 * to a reader does not, since anyone can cause one.
 */
final class Health {
  private static final int FAILED_PROBES_TO_GO_DOWN = 2;

  private final SiteLog logger = SiteLog.of(Health.class);
  private final URI url;
  private volatile boolean up = true;
  private int failedProbes;

  Health(URI url) {
    this.url = url;
  }

  boolean isUp() {
    return up;
  }

  synchronized void passed() {
    failedProbes = 0;
    if (!up) {
      logger.info("Origin {} is back", url);
    }
    up = true;
  }

  synchronized void failedProbe(String why) {
    if (++failedProbes >= FAILED_PROBES_TO_GO_DOWN) {
      down(why);
    }
  }

  synchronized void down(String why) {
    if (up) {
      logger.warn("Origin {} is down: {}", url, why);
    }
    up = false;
  }
}
