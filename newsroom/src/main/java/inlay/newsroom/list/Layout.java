package inlay.newsroom.list;

import inlay.newsroom.markup.BlockTemplate;
import java.time.Duration;

/**
 * The settings that newsroom blocks have in common.
 *
 * @param size how many stories it shows
 * @param link the pattern of its links to days or pages, with values in braces
 */
public record Layout(
    BlockTemplate template, Duration slot, int size, String link, HostScope scope) {
  public static final int MAX_SIZE = 50;
}
