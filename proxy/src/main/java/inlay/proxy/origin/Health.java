package inlay.proxy.origin;

import java.net.URI;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Whether one server is up. Only refused connections and failed health checks mark it down. A 500
 * to a reader does not, since anyone can cause one.
 */
final class Health {
  private static final Logger LOG = LoggerFactory.getLogger(Health.class);
  private static final int FAILED_PROBES_TO_GO_DOWN = 2;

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
      LOG.info("Origin {} is back", url);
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
      LOG.warn("Origin {} is down: {}", url, why);
    }
    up = false;
  }
}
