package inlay.proxy.flow;

import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.Reason;
import inlay.proxy.store.Page;
import org.jspecify.annotations.Nullable;

/** How a fetch ended, which tells those who waited on it what to do next. */
public sealed interface Fetched {
  /** {@code shared} if another node had it, so that the origin was not asked. */
  record Stored(Page page, boolean shared) implements Fetched {}

  /** The response belongs to the reader who led the fetch. */
  record Unstorable(OriginResponse response, Reason reason) implements Fetched {
    /** Whether the next reader may well get a page, as when a firewall turned this one away. */
    boolean isDoubtful() {
      int status = response.status();
      return reason == Reason.BROKEN || (status / 100 == 4 && status != 404 && status != 410);
    }
  }

  /** An outage, which is never remembered as uncacheable. Any response belongs to the leader. */
  record Failed(@Nullable OriginResponse response, Reason reason) implements Fetched {}

  /** For a leader who has no use for the response. */
  default void discard() {
    if (this instanceof Unstorable unstorable) {
      unstorable.response().body().cancel();
    } else if (this instanceof Failed failed && failed.response() != null) {
      failed.response().body().cancel();
    }
  }
}
