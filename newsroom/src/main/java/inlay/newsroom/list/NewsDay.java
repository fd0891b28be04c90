package inlay.newsroom.list;

import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;

/**
 * The settings by which {@link Popular} picks its window.
 *
 * @param settle how long the day's first story gets to collect readers
 * @param minViews a window with fewer views than this, over all stories, is widened
 */
public record NewsDay(ZoneId zone, LocalTime starts, Duration settle, int minViews) {}
