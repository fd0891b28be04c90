package inlay.proxy.http;

import java.util.Locale;

/** How a request was answered. */
public enum Outcome {
  /** From a fresh stored page. */
  HIT,
  /** From a stored page that is past its lifetime or softly purged. */
  STALE,
  /** From the origin, and stored. */
  MISS,
  /** From the origin, whose response could not be stored. */
  UNSTORED,
  /** From the origin, without a cache lookup. */
  BYPASS,
  /** By an error page, because the origin gave nothing usable. */
  ERROR,
  /** By an error page, because of the request itself. */
  REFUSED,
  /** By one of Inlay's own endpoints. */
  OWN;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
