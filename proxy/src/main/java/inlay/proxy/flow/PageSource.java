package inlay.proxy.flow;

import inlay.proxy.http.Outcome;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.Reason;
import inlay.proxy.store.Page;

/** What there is to answer a request with, before its blocks are filled. */
sealed interface PageSource {
  /** {@code forward} is the start of Cache-Status if the origin was asked, else empty. */
  record Cached(Page page, Outcome outcome, String forward) implements PageSource {}

  /** For this reader alone. {@code asSent} if the origin got the reader's own request. */
  record Relayed(OriginResponse response, Outcome outcome, Reason reason, boolean asSent)
      implements PageSource {
    Relayed(OriginResponse response, Outcome outcome, Reason reason) {
      this(response, outcome, reason, outcome == Outcome.BYPASS);
    }
  }

  record Unavailable(Reason reason) implements PageSource {}
}
