package inlay.newsroom.list;

import inlay.newsroom.markup.BlockTemplate;
import java.time.Duration;

/**
 * What every list block is given.
 *
 * @param size how many stories it shows
 */
public record Layout(BlockTemplate look, Duration slot, int size, HostScope scope) {
  public static final int LARGEST = 50;
}
