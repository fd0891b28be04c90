package inlay.proxy.status;

import inlay.proxy.metrics.Metrics;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The totals of the last ten minutes, so that the charts are full when the status page opens. */
final class History {
  private static final long STEP_MILLIS = 2_000;
  private static final int STEPS = 300;

  record Reading(long at, Metrics.Totals totals) {}

  private final Metrics metrics;
  private final Deque<Reading> readings = new ArrayDeque<>();

  History(Metrics metrics, long now) {
    this.metrics = metrics;
    readings.add(new Reading(now, metrics.totals()));
  }

  void tick(long now) {
    if (now < readings.getLast().at()) {
      // The clock was set back.
      readings.clear();
    }
    if (readings.isEmpty() || now - readings.getLast().at() >= STEP_MILLIS) {
      readings.add(new Reading(now, metrics.totals()));
    }
    if (readings.size() > STEPS + 1) {
      readings.remove();
    }
  }

  List<Reading> readings() {
    return List.copyOf(readings);
  }
}
