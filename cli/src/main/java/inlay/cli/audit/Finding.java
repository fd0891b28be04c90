package inlay.cli.audit;

import java.util.List;
import java.util.Locale;

/**
 * Something that the audit found, apart from where, so that equal findings on many pages are one.
 *
 * @param kind one word for what it is about, such as {@code language} or {@code nonce}
 * @param diff lines that start with "- " for the first reader and "+ " for the second
 */
public record Finding(Level level, String kind, String message, List<String> diff) {
  /** How much it matters, most first. */
  public enum Level {
    /** What the origin makes for one reader would be stored and shown to another. */
    LEAK,
    /** The origin suits the page to a reader in a way that the cache cannot keep. */
    TAILORED,
    /** The page could not be audited. */
    ERROR,
    WARNING,
    NOTE;

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  Finding(Level level, String kind, String message) {
    this(level, kind, message, List.of());
  }
}
