package inlay.proxy.server;

import inlay.proxy.http.RequestHead;
import java.util.Optional;

/** Opens {@link RequestValidator} to the fuzzer. */
public final class Validators {
  private Validators() {}

  /** Nothing if the request is rejected. */
  public static Optional<RequestHead> validate(RequestValidator validator, RequestHead head) {
    try {
      return Optional.of(validator.validate(head));
    } catch (RejectedRequest rejected) {
      return Optional.empty();
    }
  }
}
