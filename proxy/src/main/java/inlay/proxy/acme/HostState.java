package inlay.proxy.acme;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;

import inlay.proxy.server.CertificateStatus;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * One host's certificate, and when to ask the authority about it next. This is what is kept on disk
 * and shared between nodes. It decides with no I/O, and times are epoch milliseconds.
 *
 * @param version rises with each change
 * @param pem the chain and its key, or empty
 */
record HostState(long version, String pem, Issued issued, LastAttempt lastAttempt) {
  static final HostState NONE = new HostState(0, "", Issued.NONE, LastAttempt.NONE);

  /** A later certificate always wins, however often the earlier one's state has changed. */
  static final Comparator<HostState> AGE =
      Comparator.comparingLong((HostState state) -> state.issued.notBefore)
          .thenComparingLong(HostState::version);

  private static final long FIRST_BACKOFF = ofMinutes(1).toMillis();
  private static final long MAX_BACKOFF = ofHours(6).toMillis();
  private static final long MAX_RETRY_AFTER = ofDays(7).toMillis();
  private static final long MAX_PAUSE_AFTER_ISSUE = ofDays(1).toMillis();
  private static final long SHORT_LIVED = ofDays(10).toMillis();
  private static final long CLOCK_SKEW = ofHours(1).toMillis();

  /** {@code askAt} is when to ask for renewal information, which may move {@code renewAt}. */
  record Issued(long notBefore, long notAfter, long renewAt, long askAt) {
    static final Issued NONE = new Issued(0, 0, 0, 0);

    long lifetime() {
      return notAfter - notBefore;
    }
  }

  /**
   * @param underWay whether it has no outcome yet
   * @param failures in a row
   * @param retryAt no order is placed before this, for Inlay's own reasons
   * @param retryAfter nor before this, which the authority gave
   */
  record LastAttempt(
      long at, boolean underWay, int failures, String error, long retryAt, long retryAfter) {
    static final LastAttempt NONE = new LastAttempt(0, false, 0, "", 0, 0);
  }

  /** Newer than the other, which a reload may have changed while this one was being worked out. */
  HostState superseding(HostState other) {
    return new HostState(Math.max(version, other.version + 1), pem, issued, lastAttempt);
  }

  boolean needsCertificate(long now) {
    return now >= issued.renewAt;
  }

  boolean mayOrder(long now) {
    boolean clockWasSetBack = now < lastAttempt.at - CLOCK_SKEW;
    return needsCertificate(now) && (now >= nextOrder() || clockWasSetBack);
  }

  long nextOrder() {
    return Math.max(issued.renewAt, Math.max(lastAttempt.retryAt, lastAttempt.retryAfter));
  }

  /** An {@code obstacle} to ordering counts as a failure, and is shown in place of the last. */
  CertificateStatus status(String host, Optional<X509Certificate> leaf, Optional<String> obstacle) {
    int failures = Math.max(lastAttempt.failures, obstacle.isPresent() ? 1 : 0);
    return CertificateStatus.of(
        host, "acme", leaf, nextOrder(), failures, obstacle.orElse(lastAttempt.error));
  }

  boolean needsRenewalInfo(long now) {
    return !needsCertificate(now) && now >= issued.askAt;
  }

  /** Whether the certificate is in the last sixth of its life. */
  boolean isUrgent(long now) {
    return issued.lifetime() > 0 && now >= issued.notAfter - issued.lifetime() / 6;
  }

  /** Saved before an order, so that a node that stops in each one backs off as after failures. */
  HostState ordering(long now) {
    if (lastAttempt.underWay) {
      return failed(now, "the node stopped during the order", Duration.ZERO).ordering(now);
    }
    return with(
        new LastAttempt(now, true, lastAttempt.failures, lastAttempt.error, now + backoff(), 0));
  }

  HostState failed(long now, String error, Duration retryAfter) {
    long asked = now + Math.min(retryAfter.toMillis(), MAX_RETRY_AFTER);
    return with(
        new LastAttempt(now, false, lastAttempt.failures + 1, error, now + backoff(), asked));
  }

  /** For a reload, which often follows a repair. The authority's own Retry-After still holds. */
  HostState withShortestBackoff() {
    LastAttempt last = lastAttempt;
    long soonest = last.at + FIRST_BACKOFF;
    return last.failures == 0 || last.retryAt <= soonest
        ? this
        : with(
            new LastAttempt(
                last.at, last.underWay, last.failures, last.error, soonest, last.retryAfter));
  }

  /**
   * Renewal is due after two thirds of the lifetime, or half of a short one. The pause keeps a
   * wrong clock, by which every new certificate is old, from placing one order after another.
   */
  HostState renewed(long now, String newPem, long notBefore, long notAfter) {
    long lifetime = notAfter - notBefore;
    long renewAt = notBefore + (lifetime < SHORT_LIVED ? lifetime / 2 : lifetime * 2 / 3);
    long pause = Math.min(lifetime / 10, MAX_PAUSE_AFTER_ISSUE);
    return new HostState(
        version + 1,
        newPem,
        new Issued(notBefore, notAfter, renewAt, 0),
        new LastAttempt(now, false, 0, "", now + pause, 0));
  }

  /** The authority may bring renewal forward, or put it off to three quarters of the lifetime. */
  HostState informed(OptionalLong suggested, long askAt) {
    long latest = issued.notBefore + issued.lifetime() * 3 / 4;
    long renewAt = Math.min(suggested.orElse(issued.renewAt), latest);
    var next = new Issued(issued.notBefore, issued.notAfter, renewAt, askAt);
    return new HostState(version + 1, pem, next, lastAttempt);
  }

  /**
   * 1, 4, 16, 64 minutes and so on, which stays under Let's Encrypt's five failed validations an
   * hour. A short-lived certificate has a lower ceiling, so that it gets over twenty tries.
   */
  private long backoff() {
    long ceiling =
        issued.lifetime() == 0 ? MAX_BACKOFF : Math.min(MAX_BACKOFF, issued.lifetime() / 48);
    long growing = FIRST_BACKOFF << (2 * Math.min(lastAttempt.failures, 8));
    return Math.max(FIRST_BACKOFF, Math.min(growing, ceiling));
  }

  private HostState with(LastAttempt attempt) {
    return new HostState(version + 1, pem, issued, attempt);
  }

  /** Leaves out the key. */
  @Override
  public String toString() {
    return issued + " " + lastAttempt;
  }
}
