package inlay.proxy.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.page.Piece;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.blocks.store.ClockDeadline;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.fetch.FetchResult.Cacheable;
import inlay.proxy.fetch.FetchResult.Failed;
import inlay.proxy.fetch.FetchResult.ServerError;
import inlay.proxy.fetch.FetchResult.Uncacheable;
import inlay.proxy.fetch.FetchResult.Unread;
import inlay.proxy.fetch.FetchResult.Unstored;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Cacheability.Refused;
import inlay.proxy.policy.Cacheability.Storable;
import inlay.proxy.policy.Cacheability.Verdict;
import inlay.proxy.policy.ContentDecoder;
import inlay.proxy.policy.Directives;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.MemberHeaders;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes a key's neutral fetch and judges the response: its head, then its body, which is then
 * scanned and compressed on a worker. It neither queues nor stores, and does not need the reader to
 * stay, so misses, refreshes, {@code explain}, {@code check} and {@code audit} all use it.
 */
public final class Fetcher {
  /** Below this, gzip's own framing eats the gain. */
  private static final int MIN_COMPRESSED = 256;

  /** An origin that names other headers in Vary each time is given up on after so many requests. */
  private static final int MAX_ATTEMPTS = 3;

  /** A 304 cannot change what describes the stored bytes (RFC 9111, section 3.2). */
  private static final String[] FIXED_BY_BODY = {
    "Content-Encoding",
    "Content-Range",
    "ETag",
    "Content-MD5",
    "Content-Digest",
    "Repr-Digest",
    "Digest"
  };

  private final Origin origin;
  private final CachePolicy policy;
  private final Cacheability cacheability;
  private final Scanner scanner;
  private final MemoryBudget budget;
  private final InstantSource clock;
  private final Executor workers;

  /**
   * Whether a fetch may carry the reader's other headers when {@code pages.ttl} is 0. One response
   * with no standard lifetime, such as the plugin's, turns that off until the next reload, since
   * each such response would have to be fetched twice.
   */
  private volatile boolean lifetimesAreStandard = true;

  /**
   * One request to the origin.
   *
   * @param sent those of the reader's headers that go with it, beside the key's
   */
  private record Attempt(
      Request reader,
      CacheKey key,
      Variant sent,
      Optional<StoredResponse> toRevalidate,
      int number) {
    Attempt next(Variant toSend) {
      return new Attempt(reader, key, toSend, Optional.empty(), number + 1);
    }
  }

  public Fetcher(
      Origin origin,
      CachePolicy policy,
      Scanner scanner,
      MemoryBudget budget,
      InstantSource clock,
      Executor workers) {
    this.origin = origin;
    this.policy = policy;
    this.cacheability = new Cacheability(policy);
    this.scanner = scanner;
    this.budget = budget;
    this.clock = clock;
    this.workers = workers;
  }

  /**
   * The future never fails. A cacheable response is always the variant that fits the reader.
   *
   * @param variesBy the headers that the key is already known to vary by
   * @param toRevalidate a stored response whose validators may be sent
   */
  public CompletableFuture<FetchResult> fetch(
      Request reader, CacheKey key, List<String> variesBy, Optional<StoredResponse> toRevalidate) {
    Set<String> names = new LinkedHashSet<>(variesBy);
    if (lifetimesAreStandard && policy.needsOriginsLifetime(key, clock.millis())) {
      names.addAll(OriginRequestHeaders.optional(reader.head(), policy.settings()));
    }
    var first =
        new Attempt(reader, key, Variant.of(reader.head(), List.copyOf(names)), toRevalidate, 1);
    return completedFuture(first)
        .thenCompose(this::send)
        .exceptionally(thrown -> new Failed(OriginFailure.of(thrown)));
  }

  private CompletableFuture<FetchResult> send(Attempt attempt) {
    HttpHeaders headers = OriginRequestHeaders.neutral(attempt.key(), attempt.sent().values());
    headers.set(RegionsHeader.NAME, "1");
    Optional<Headers> stored = attempt.toRevalidate().map(StoredResponse::headers);
    stored.map(old -> old.get("ETag")).ifPresent(etag -> headers.set("If-None-Match", etag));
    stored
        .map(old -> old.get("Last-Modified"))
        .ifPresent(date -> headers.set("If-Modified-Since", date));
    Request reader = attempt.reader();
    long sentAt = clock.millis();
    return origin
        .sendNeutral(
            reader.with(
                RequestHead.get(attempt.key().url(), headers, reader.head().client()), null))
        .thenCompose(response -> judgeHead(attempt, response, sentAt));
  }

  private CompletableFuture<FetchResult> judgeHead(
      Attempt attempt, OriginResponse response, long sentAt) {
    long now = clock.millis();
    int status = response.status();
    Headers given =
        attempt.key().isForMembers()
            ? MemberHeaders.judgedAsShared(response.headers())
            : response.headers();
    Headers headers = given.has("Date") ? given : given.plus("Date", HttpDates.format(now));
    if (status == 304) {
      response.body().cancel();
      return freshen(attempt, headers, sentAt);
    }
    Verdict verdict = cacheability.ofHead(attempt.key(), status, headers, sentAt, now);
    if (!(verdict instanceof Storable head)) {
      return completedFuture(
          Cacheability.isFailure(status)
              ? new ServerError(response)
              : new Uncacheable(response, ((Refused) verdict).reason()));
    }
    Variant variant = Variant.of(attempt.reader().head(), policy.variesBy(headers));
    if (isFetchOf(variant, attempt, head)) {
      return readBody(attempt, response, head, variant, sentAt);
    }
    if (attempt.number() == MAX_ATTEMPTS) {
      return completedFuture(new Uncacheable(response, Reason.VARY));
    }
    if (!head.standardLifetime()) {
      lifetimesAreStandard = false;
    }
    response.body().cancel();
    return send(attempt.next(variant));
  }

  /**
   * Whether the origin got every header that it names in Vary, and no other that could have shaped
   * the response. An origin that gives a standard lifetime promises that no other did.
   */
  private static boolean isFetchOf(Variant variant, Attempt attempt, Storable head) {
    return attempt.sent().includes(variant)
        && (head.standardLifetime() || variant.includes(attempt.sent()));
  }

  /** Updates the stored response from a 304, or asks again if the result may not be stored. */
  private CompletableFuture<FetchResult> freshen(
      Attempt attempt, Headers notModified, long sentAt) {
    StoredResponse old =
        attempt
            .toRevalidate()
            .orElseThrow(() -> new IllegalStateException("a 304 to an unconditional request"));
    Headers update = notModified.without(FIXED_BY_BODY);
    Headers merged = old.headers().without("Age").keep(name -> !update.has(name)).plus(update);
    Variant variant = Variant.of(attempt.reader().head(), policy.variesBy(merged));
    if (cacheability.ofHead(attempt.key(), old.status(), merged, sentAt, clock.millis())
            instanceof Storable head
        && isFetchOf(variant, attempt, head)) {
      List<String> tags =
          Stream.concat(old.tags().stream(), ResponseHeaders.tags(update).stream())
              .distinct()
              .toList();
      return completedFuture(
          new Cacheable(
              new StoredResponse(
                  old.status(),
                  ResponseHeaders.withoutTags(head.headers()),
                  variant,
                  old.template(),
                  head.freshness(),
                  tags)));
    }
    return send(attempt.next(attempt.sent()));
  }

  private CompletableFuture<FetchResult> readBody(
      Attempt attempt, OriginResponse response, Storable head, Variant variant, long sentAt) {
    var deadline =
        new ClockDeadline(clock, sentAt, sentAt + origin.settings().timeout().toMillis());
    CompletableFuture<BufferedBody> read =
        BufferedBody.read(response, policy.settings().maxSize(), budget);
    deadline.ifNotDone(read, () -> attempt.reader().onLoop(response.body()::stopCollecting));
    return read.thenCompose(
            body -> {
              if (body instanceof BufferedBody.Whole whole) {
                return CompletableFuture.supplyAsync(
                        () -> judgeBody(attempt, response, head, variant, whole.bytes()), workers)
                    .whenComplete(
                        (result, failure) -> {
                          if (result instanceof Unstored unstored) {
                            unstored.response().body().whenEmptied(whole.memory()::release);
                          } else {
                            whole.memory().release();
                          }
                        });
              }
              return completedFuture(
                  body == BufferedBody.Unread.TOO_LARGE
                      ? new Uncacheable(response, Reason.TOO_LARGE)
                      : new Unread(
                          response,
                          deadline.hasPassed() ? Reason.ORIGIN_TIMEOUT : Reason.NO_MEMORY));
            })
        .whenComplete(
            (result, failure) -> {
              if (failure != null) {
                origin.report(OriginFailure.of(failure));
              }
            });
  }

  private FetchResult judgeBody(
      Attempt attempt, OriginResponse response, Storable head, Variant variant, byte[] received) {
    int status = response.status();
    Headers headers = head.headers();
    Function<Reason, FetchResult> refuse =
        reason ->
            new Uncacheable(
                new OriginResponse(
                    status,
                    response.headers(),
                    Pipe.of(attempt.reader().loop(), received),
                    received.length),
                reason);
    // An encoded body is never empty, so zero bytes means that the response was truncated.
    if (status == 200 && received.length == 0 && headers.has("Content-Encoding")) {
      return refuse.apply(Reason.BROKEN);
    }
    if (!ContentDecoder.canDecode(headers)) {
      return refuse.apply(Reason.CODING);
    }
    byte[] body =
        ContentDecoder.decode(headers, received, policy.settings().maxSize()).orElse(null);
    if (body == null) {
      return refuse.apply(Reason.TOO_LARGE);
    }
    Verdict verdict = cacheability.ofBody(status, head, body);
    if (!(verdict instanceof Storable storable)) {
      return refuse.apply(((Refused) verdict).reason());
    }
    RegionsHeader regions = RegionsHeader.read(headers).orElse(null);
    if (regions == null) {
      return refuse.apply(Reason.BROKEN);
    }
    Template template =
        scanner
            .scan(
                ResponseHeaders.forScanner(headers, attempt.key().url()),
                body,
                regions.boundariesIn(body))
            .orElseGet(() -> withoutBlocks(headers, body));
    return new Cacheable(
        regions.addTo(
            new StoredResponse(
                status,
                ResponseHeaders.withoutTags(ResponseHeaders.decoded(headers)),
                variant,
                template,
                storable.freshness(),
                ResponseHeaders.tags(headers))));
  }

  private static Template withoutBlocks(Headers headers, byte[] body) {
    boolean compress =
        body.length >= MIN_COMPRESSED
            && MediaType.of(headers).isCompressible()
            && !Directives.parse(headers.text("Cache-Control")).has("no-transform");
    return Template.of(compress ? Piece.deflate(body) : Piece.verbatim(body));
  }
}
