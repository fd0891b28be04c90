package inlay.blocks.store;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletionException;

/** Describes failures in logs and error responses. */
public final class Failures {
  private Failures() {}

  /** A failure without the wrapper that a future puts around it. */
  public static Throwable cause(Throwable failure) {
    return failure instanceof CompletionException
        ? requireNonNullElse(failure.getCause(), failure)
        : failure;
  }

  /** The message of a failure's {@link #cause}. */
  public static String reason(Throwable failure) {
    Throwable cause = cause(failure);
    return requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
