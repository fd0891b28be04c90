package inlay.proxy.server;

import inlay.proxy.http.Outcome;
import inlay.proxy.http.Response;

/** A request that is answered with an error before any lookup. */
final class RejectedRequest extends Exception {
  private static final long serialVersionUID = 1;

  private final int status;
  private final String reason;

  RejectedRequest(int status, String reason) {
    super(reason, null, false, false);
    this.status = status;
    this.reason = reason;
  }

  Response response() {
    return Response.error(status, Outcome.REFUSED, reason);
  }
}
