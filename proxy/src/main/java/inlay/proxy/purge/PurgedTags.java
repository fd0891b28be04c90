package inlay.proxy.purge;

import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tags named in part of a purge log. It shows which stored stories and pushed fragments have
 * been purged.
 *
 * @param lastPurged for each tag, the number of the last entry that names it
 * @param end the position of the last entry read
 */
public record PurgedTags(Map<String, Long> lastPurged, Position end) {
  /** Blocks while it reads from {@code after} to the head. */
  public static PurgedTags read(Journal log, Position after) {
    Map<String, Long> lastPurged = new HashMap<>();
    Position end = after;
    Journal.Batch batch;
    do {
      batch = log.read(end, Duration.ZERO).join();
      long number = batch.after().number();
      for (byte[] entry : batch.entries()) {
        number++;
        for (Target target : targets(entry)) {
          if (target instanceof Target.Tag tag) {
            lastPurged.put(tag.name(), number);
          }
        }
      }
      end = new Position(batch.after().epoch(), number);
    } while (end.number() < batch.head());
    return new PurgedTags(lastPurged, end);
  }

  private static List<Target> targets(byte[] entry) {
    try {
      return PurgeLogEntry.decode(entry).purge().targets();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A position from another epoch comes before every entry. */
  public boolean anyPurgedAfter(Position position, List<String> tags) {
    long number = position.epoch().equals(end.epoch()) ? position.number() : 0;
    return tags.stream().anyMatch(tag -> lastPurged.getOrDefault(tag, 0L) > number);
  }
}
