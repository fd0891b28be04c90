package inlay.newsroom.view;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;

/**
 * The sorted sets that views are added to, by story: one per ten-minute slot and one per day, and
 * one per hour so that a long window takes few reads. A scope is the whole site or a region.
 */
public final class Buckets {
  public static final String SITE = "all";

  static final long SLOT_MILLIS = Duration.ofMinutes(10).toMillis();
  static final Duration SLOTS_KEPT = Duration.ofDays(2);
  static final Duration HOURS_KEPT = Duration.ofHours(26);
  static final Duration DAYS_KEPT = Duration.ofDays(7);

  /** The one member of a bucket's {@link #total}. */
  static final String SUM = "sum";

  private static final int SLOTS_PER_HOUR = 6;

  private Buckets() {}

  /** The buckets from the slot of {@code from} to the slot of {@code to}, both included. */
  public static List<String> covering(String scope, Instant from, Instant to) {
    List<String> buckets = new ArrayList<>();
    long last = slotOf(to.toEpochMilli());
    long slot = slotOf(from.toEpochMilli());
    while (slot <= last) {
      boolean wholeHour = slot % SLOTS_PER_HOUR == 0 && slot + SLOTS_PER_HOUR - 1 <= last;
      buckets.add(wholeHour ? hour(scope, slot) : slot(scope, slot));
      slot += wholeHour ? SLOTS_PER_HOUR : 1;
    }
    return buckets;
  }

  public static String day(LocalDate day) {
    return "views:" + SITE + ":day:" + day;
  }

  static long slotOf(long millis) {
    return millis / SLOT_MILLIS;
  }

  static String slot(String scope, long slot) {
    return "views:" + scope + ":slot:" + slot;
  }

  static String hour(String scope, long slot) {
    return "views:" + scope + ":hour:" + slot / SLOTS_PER_HOUR;
  }

  static long lastOfHour(long slot) {
    return slot - slot % SLOTS_PER_HOUR + SLOTS_PER_HOUR - 1;
  }

  static String total(String bucket) {
    return bucket + ":total";
  }
}
