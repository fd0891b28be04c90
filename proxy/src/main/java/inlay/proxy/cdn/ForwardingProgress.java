package inlay.proxy.cdn;

import inlay.proxy.metrics.SiteSnapshot;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/**
 * A {@link Forwarder}'s backlogs as its last round left them, for other threads to read.
 *
 * @param unsentSince when the oldest tag that the CDN has never taken began to wait
 */
record ForwardingProgress(
    int tags, OptionalLong unsentSince, long lastLagMillis, long widenings, String error) {
  static final ForwardingProgress NONE = of(new CdnBacklog(), new CdnBacklog());

  static ForwardingProgress of(CdnBacklog stored, CdnBacklog direct) {
    return new ForwardingProgress(
        stored.names().size() + direct.names().size(),
        LongStream.concat(stored.unsentSince().stream(), direct.unsentSince().stream()).min(),
        stored.lastLagMillis(),
        stored.widenings() + direct.widenings(),
        stored.error().isEmpty() ? direct.error() : stored.error());
  }

  long lagMillis(long now) {
    return Math.max(0, now - unsentSince.orElse(now));
  }

  SiteSnapshot.Cdn snapshot(String name, Map<String, Long> calls, long now) {
    return new SiteSnapshot.Cdn(name, tags, lagMillis(now), lastLagMillis, error, calls, widenings);
  }
}
