package inlay.proxy.flow;

import inlay.proxy.http.Request;

/**
 * The filling of one reader's page, includes and all.
 *
 * <p>Its state is touched from whichever thread an include lands on, and read once all have.
 */
final class RenderContext {
  private final Request request;
  private final boolean preview;
  private final long now;
  private volatile boolean unshareable;
  private int includes;

  RenderContext(Request request, boolean preview, long now) {
    this.request = request;
    this.preview = preview;
    this.now = now;
  }

  Request request() {
    return request;
  }

  boolean isPreview() {
    return preview;
  }

  long now() {
    return now;
  }

  /** Whether a part was this reader's own, or is missing, so that no cache may keep the whole. */
  boolean isUnshareable() {
    return unshareable;
  }

  void setUnshareable() {
    unshareable = true;
  }

  /** Counts one more include, and gives how many there have been. */
  synchronized int countInclude() {
    return ++includes;
  }
}
