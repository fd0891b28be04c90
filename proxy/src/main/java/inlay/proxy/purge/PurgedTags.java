package inlay.proxy.purge;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The tags named in a purge log. Pushed fragments in state formats 1 and 2 relied on that log, so
 * migrating them needs this to tell which have been purged.
 *
 * @param lastPurged for each tag, the number of the last entry that names it
 * @param end the position of the last entry read
 */
public record PurgedTags(Map<String, Long> lastPurged, Position end) {
  /** Blocks while it reads the whole log. */
  public static PurgedTags read(Journal log) {
    Map<String, Long> lastPurged = new HashMap<>();
    Position end = Position.NOWHERE;
    Journal.Batch batch;
    do {
      batch = log.read(end, Duration.ZERO).join();
      long number = batch.after().number();
      for (byte[] entry : batch.entries()) {
        number++;
        for (String tag : decode(entry).purge().tagNames()) {
          lastPurged.put(tag, number);
        }
      }
      end = new Position(batch.after().epoch(), number);
    } while (end.number() < batch.head());
    return new PurgedTags(lastPurged, end);
  }

  /** Gives the tags of one encoded purge, with the time when it was submitted. */
  public static void ofEntry(byte[] entry, BiConsumer<List<String>, Instant> action) {
    PurgeLogEntry decoded = decode(entry);
    action.accept(decoded.purge().tagNames(), decoded.submitted());
  }

  private static PurgeLogEntry decode(byte[] entry) {
    try {
      return PurgeLogEntry.decode(entry);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot read a stored purge: " + e.getMessage(), e);
    }
  }

  /** A position from another epoch comes before every entry. */
  public boolean anyPurgedAfter(Position position, List<String> tags) {
    long number = position.epoch().equals(end.epoch()) ? position.number() : 0;
    return tags.stream().anyMatch(tag -> lastPurged.getOrDefault(tag, 0L) > number);
  }
}
