package inlay.blocks.store;

import static java.util.Objects.requireNonNullElse;

import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Describes failures in logs and error responses. */
public final class Failures {
  private Failures() {}

  /** A failure without the wrapper that a future puts around it. */
  public static Throwable cause(Throwable failure) {
    return failure instanceof CompletionException || failure instanceof ExecutionException
        ? requireNonNullElse(failure.getCause(), failure)
        : failure;
  }

  /** The last of a failure's chain of causes, where a library has wrapped the system's error. */
  public static Throwable rootCause(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null ? failure : rootCause(cause);
  }

  /** The message of a failure's {@link #cause}. */
  public static String reason(Throwable failure) {
    Throwable cause = cause(failure);
    return requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
