package inlay.proxy.acme;

import inlay.blocks.store.Failures;
import inlay.proxy.server.AcmeSettings;
import inlay.proxy.server.Pem;
import inlay.proxy.server.TlsCertificate;
import java.io.IOException;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.shredzone.acme4j.Account;
import org.shredzone.acme4j.AccountBuilder;
import org.shredzone.acme4j.Authorization;
import org.shredzone.acme4j.Login;
import org.shredzone.acme4j.Order;
import org.shredzone.acme4j.PollableResource;
import org.shredzone.acme4j.Problem;
import org.shredzone.acme4j.RenewalInfo;
import org.shredzone.acme4j.Session;
import org.shredzone.acme4j.Status;
import org.shredzone.acme4j.challenge.Http01Challenge;
import org.shredzone.acme4j.connector.Resource;
import org.shredzone.acme4j.exception.AcmeException;
import org.shredzone.acme4j.exception.AcmeNetworkException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Talks to the authority (RFC 8555, and RFC 9773 for renewal information). Each call blocks until
 * it is done, and gives the host's next state whether it worked or not. Threads may share it.
 */
final class AcmeClient {
  private static final Logger LOG = LoggerFactory.getLogger(AcmeClient.class);
  private static final Duration MAX_WAIT = Duration.ofMinutes(5);
  private static final long FIRST_POLL_MILLIS = 250;
  private static final long MAX_POLL_MILLIS = 5_000;
  private static final Duration ASK_AGAIN = Duration.ofHours(6);
  private static final Duration ASK_SOONEST = Duration.ofMinutes(1);
  private static final Duration ASK_LATEST = Duration.ofDays(1);
  private static final int MAX_ERROR = 400;
  private static final int MAX_FAILED_POLLS = 10;

  /** Acts on a resource's latest status, and says whether the wait for it is over. */
  private interface Step {
    boolean take() throws AcmeException;
  }

  private final AcmeSettings settings;
  private final Challenges challenges;
  private final InstantSource clock;
  private final Session session;

  AcmeClient(AcmeSettings settings, Challenges challenges, InstantSource clock) {
    this.settings = settings;
    this.challenges = challenges;
    this.clock = clock;
    this.session = new Session(settings.directory(), new AcmeTransport(settings.trusted()));
  }

  /** {@code current} is the certificate from this authority that the new one replaces. */
  HostState order(String host, HostState state, Optional<X509Certificate> current, AccountKey key)
      throws InterruptedException {
    try {
      Order order = newOrder(login(key), host, current);
      for (Authorization authorization : order.getAuthorizations()) {
        if (authorization.getStatus() != Status.VALID) {
          validate(authorization);
        }
      }
      KeyPair pair = AccountKey.newKeyPair();
      poll(order, () -> advance(order, pair));
      var pem = new Pem(order.getCertificate().getCertificateChain(), pair.getPrivate());
      // Parsing it proves that the key fits, before it can replace a pair that works.
      if (!TlsCertificate.of(Pem.parse(pem.text())).covers(host)) {
        throw new AcmeException("the authority sent a certificate for another name");
      }
      X509Certificate leaf = pem.leaf();
      LOG.info("Got a certificate for {}, valid until {}", host, leaf.getNotAfter().toInstant());
      return state.renewed(
          clock.millis(),
          pem.text(),
          leaf.getNotBefore().toInstant().toEpochMilli(),
          leaf.getNotAfter().toInstant().toEpochMilli());
    } catch (AcmeException | IOException | GeneralSecurityException | RuntimeException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      HostState next =
          state.failed(clock.millis(), describe(e), retryAfter(e).orElse(Duration.ZERO));
      LOG.warn(
          "Could not get a certificate for {}, and will try again at {}: {}",
          host,
          Instant.ofEpochSecond(next.nextOrder() / 1000),
          next.lastAttempt().error());
      return next;
    }
  }

  /** Without an answer, the time of renewal stays as it is. */
  HostState askWhenToRenew(HostState state, X509Certificate current, AccountKey key) {
    try {
      if (!offersRenewalInfo()) {
        return state.informed(OptionalLong.empty(), askAt(ASK_LATEST));
      }
      RenewalInfo info = login(key).bindRenewalInfo(current);
      Duration pause = info.fetch().map(AcmeClient::until).orElse(ASK_AGAIN);
      long start = info.getSuggestedWindowStart().toEpochMilli();
      long width = info.getSuggestedWindowEnd().toEpochMilli() - start;
      if (width <= 0) {
        throw new AcmeException("the suggested window is empty");
      }
      // The serial number is random, and picks the same moment in the window at each asking.
      long offset = Math.floorMod(current.getSerialNumber().longValue(), width);
      return state.informed(OptionalLong.of(start + offset), askAt(pause));
    } catch (AcmeException | RuntimeException e) {
      LOG.info("Got no renewal information from {}: {}", settings.directory(), describe(e));
      return state.informed(OptionalLong.empty(), askAt(retryAfter(e).orElse(ASK_AGAIN)));
    }
  }

  private long askAt(Duration pause) {
    return clock.millis()
        + Math.max(ASK_SOONEST.toMillis(), Math.min(pause.toMillis(), ASK_LATEST.toMillis()));
  }

  private boolean offersRenewalInfo() throws AcmeException {
    return session.resourceUrlOptional(Resource.RENEWAL_INFO).isPresent();
  }

  /** Finds the key's account, or makes it. One at a time, so that it is made once. */
  private synchronized Login login(AccountKey key) throws AcmeException {
    AccountBuilder account =
        new AccountBuilder()
            .useKeyPair(key.pair())
            .addEmail(settings.email())
            .agreeToTermsOfService();
    if (settings.externalAccount().isPresent()) {
      AcmeSettings.ExternalAccount external = settings.externalAccount().get();
      account.withKeyIdentifier(external.keyId(), external.hmacKey());
    } else if (session.getMetadata().isExternalAccountRequired()) {
      throw new AcmeException("this authority needs tls.acme.eab");
    }
    Login login = account.createLogin(session);
    updateContact(login.getAccount());
    return login;
  }

  /** An existing account keeps its old contact unless told. Let's Encrypt keeps none at all. */
  private void updateContact(Account account) {
    List<URI> wanted = List.of(URI.create("mailto:" + settings.email()));
    if (!account.getContacts().isEmpty() && !account.getContacts().equals(wanted)) {
      Account.EditableAccount edit = account.modify();
      edit.getContacts().clear();
      try {
        edit.addContact(wanted.get(0)).commit();
      } catch (AcmeException e) {
        LOG.warn("Could not change the ACME account's email: {}", describe(e));
      }
    }
  }

  private Order newOrder(Login login, String host, Optional<X509Certificate> current)
      throws AcmeException {
    if (current.isPresent() && offersRenewalInfo()) {
      try {
        return login.newOrder().domain(host).replaces(current.get()).create();
      } catch (AcmeException e) {
        if (retryAfter(e).isPresent()) {
          throw e;
        }
        // It may be another account's, or count as replaced by an order that was never finished.
        LOG.info("Ordering for {} without naming the old certificate: {}", host, describe(e));
      }
    }
    return login.newOrder().domain(host).create();
  }

  private void validate(Authorization authorization) throws AcmeException, InterruptedException {
    Http01Challenge challenge =
        authorization
            .findChallenge(Http01Challenge.class)
            .orElseThrow(() -> new AcmeException("the authority offers no HTTP-01 challenge"));
    challenges.offer(challenge.getAuthorization());
    try {
      if (challenge.getStatus() == Status.PENDING) {
        challenge.trigger();
      }
      poll(authorization, () -> authorization.getStatus() != Status.PENDING);
      if (authorization.getStatus() != Status.VALID) {
        Optional<Problem> problem =
            authorization.findChallenge(Http01Challenge.class).flatMap(Http01Challenge::getError);
        throw new AcmeException(
            "validation failed: " + problem.map(Problem::toString).orElse("no reason given"));
      }
    } finally {
      challenges.withdraw(challenge.getAuthorization());
    }
  }

  /** Takes an order one step on, and says whether its certificate has been downloaded. */
  private static boolean advance(Order order, KeyPair pair) throws AcmeException {
    Status status = order.getStatus();
    switch (status) {
      case PENDING, PROCESSING -> {}
      case READY -> order.execute(pair);
      case VALID -> order.getCertificate().download();
      default ->
          throw new AcmeException(
              order.getError().map(Problem::toString).orElse("the order's status is " + status));
    }
    return status == Status.VALID;
  }

  /**
   * Unlike acme4j's own loop, this outlasts a few lost or failed requests. Giving up would fail a
   * validation under way, or throw away a certificate that counts against the authority's limits.
   */
  private static void poll(PollableResource resource, Step step)
      throws AcmeException, InterruptedException {
    long left = MAX_WAIT.toMillis();
    int failures = 0;
    for (long pause = FIRST_POLL_MILLIS; ; pause = Math.min(2 * pause, MAX_POLL_MILLIS)) {
      Duration asked;
      try {
        asked = resource.fetch().map(AcmeClient::until).orElse(Duration.ZERO);
        if (step.take()) {
          return;
        }
      } catch (AcmeNetworkException e) {
        asked = retryAfter(e).orElse(Duration.ZERO);
        if (++failures > MAX_FAILED_POLLS || asked.toMillis() > left) {
          throw e;
        }
      }
      long sleep = Math.max(pause, asked.toMillis());
      left -= sleep;
      if (left < 0) {
        throw new AcmeException(
            "timed out", new AcmeTransport.RetryLater("the authority is still at work", asked));
      }
      Thread.sleep(sleep);
    }
  }

  private static Duration until(Instant instant) {
    return Duration.between(Instant.now(), instant);
  }

  private static Optional<Duration> retryAfter(Exception failure) {
    return reason(failure) instanceof AcmeTransport.RetryLater later
        ? Optional.of(later.delay)
        : Optional.empty();
  }

  /** On one line. It may quote what a stranger's server told the authority. */
  private static String describe(Exception failure) {
    String text = Failures.reason(reason(failure)).replaceAll("[\\p{C}\\s]+", " ").strip();
    return text.length() > MAX_ERROR ? text.substring(0, MAX_ERROR) + "..." : text;
  }

  /** acme4j's wrappers say only which resource failed, or "Network error". */
  private static Throwable reason(Throwable failure) {
    Throwable cause = failure.getCause();
    return cause == null || failure instanceof IOException ? failure : reason(cause);
  }
}
