package inlay.proxy.origin;

import inlay.blocks.store.Failures;
import inlay.proxy.policy.Reason;
import java.util.Locale;

/** The origin gave no complete response. */
public final class OriginFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** What went wrong. */
  public enum Kind {
    /** No connection was made, so nothing was sent. */
    UNREACHABLE,
    /** A connection that had been idle closed before any response. */
    CLOSED_IDLE,
    TIMEOUT,
    /** The response was cut short or malformed. */
    BROKEN,
    /** The queue for the origin is full or too slow. */
    BUSY,
    /** The origin is saturated, and the reader's address has more than its share of the queue. */
    OVER_SHARE,
    /** Every reader left while the request was in the queue. */
    ABANDONED,
    /** The reader's own upload broke off. */
    UPLOAD;

    public String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  private final Kind kind;

  OriginFailure(Kind kind, String message) {
    super(message, null, false, false);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }

  /** Unwraps a CompletionException. Any other exception counts as a broken response. */
  public static OriginFailure of(Throwable failure) {
    Throwable cause = Failures.cause(failure);
    return cause instanceof OriginFailure known
        ? known
        : new OriginFailure(Kind.BROKEN, cause.toString());
  }

  public Reason reason() {
    return switch (kind) {
      case TIMEOUT -> Reason.ORIGIN_TIMEOUT;
      case BUSY -> Reason.ORIGIN_BUSY;
      case ABANDONED -> Reason.ABANDONED;
      case OVER_SHARE -> Reason.OVER_SHARE;
      default -> Reason.ORIGIN_ERROR;
    };
  }
}
