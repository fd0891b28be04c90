package inlay.blocks.store;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletionException;

/** Describes failures in logs and error responses. */
public final class Failures {
  private Failures() {}

  /** The message of a failure, without the wrapper that a future puts around it. */
  public static String reason(Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException
            ? requireNonNullElse(failure.getCause(), failure)
            : failure;
    return requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
