package inlay.proxy.flow;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.http.Headers;
import inlay.proxy.http.HttpDates;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Freshness.Plan;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import inlay.proxy.store.Page;
import inlay.proxy.store.SharedPages;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One fetch of one key: the shared tier, then the origin, then judging and storing. It does not
 * depend on the reader who caused it staying, so misses, refreshes and refetches all use it.
 */
final class FetchFlow {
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

  private final Rules rules;
  private final Tiers tiers;
  private final Origin origin;
  private final Cacheability cacheability;
  private final PageMaker maker;

  /**
   * Set once the origin has given a lifetime in Inlay's own header, as the WordPress plugin does.
   */
  private volatile boolean lifetimesAreForInlay;

  /**
   * One fetch.
   *
   * @param sent the reader's toSend that go to the origin beside those of the key
   * @param old the page that the fetch would replace
   */
  record Job(
      Request cause, CacheKey key, Variant sent, @Nullable Page old, Page.Provenance provenance) {
    Job replacing(@Nullable Page other) {
      return new Job(cause, key, sent, other, provenance);
    }

    Job sending(Variant other) {
      return new Job(cause, key, other, old, provenance);
    }
  }

  /** What the origin's part of a fetch ends with: a copy to store, or the fetch's result. */
  private record Step(Page.@Nullable Copy copy, @Nullable Fetched result) {
    static CompletableFuture<Step> ending(Fetched result) {
      return completedFuture(new Step(null, result));
    }
  }

  FetchFlow(Rules rules, Tiers tiers, Origin origin) {
    this.rules = rules;
    this.tiers = tiers;
    this.origin = origin;
    this.cacheability = new Cacheability(rules.policy());
    this.maker = new PageMaker(rules, cacheability);
  }

  /** The future never fails. */
  CompletableFuture<Fetched> run(Job job, boolean tryShared) {
    if (!tryShared || tiers.shared().isEmpty()) {
      return fromOrigin(job);
    }
    boolean haveNothing = job.old() == null || verdict(job.old()) == Verdict.HARD;
    var wish =
        new SharedPages.Wish(
            job.key(),
            job.cause(),
            job.provenance(),
            (freshness, verdict) ->
                plan(freshness, verdict) == Plan.SERVE
                    || (haveNothing && freshness.allowsStaleIfError(verdict, now()))
                    || (haveNothing && plan(freshness, verdict) != Plan.FETCH));
    return tiers
        .shared()
        .get()
        .get(wish)
        .thenCompose(
            found -> {
              if (found.isEmpty()) {
                return fromOrigin(job);
              }
              Page page = found.get();
              tiers.store(page);
              return plan(page.freshness(), verdict(page)) == Plan.FETCH
                  ? fromOrigin(job.replacing(page))
                  : completedFuture(new Fetched.Stored(page, true));
            });
  }

  private CompletableFuture<Fetched> fromOrigin(Job job) {
    return origin
        .fetches()
        .run(job.cause().loop(), () -> ask(withOptionalHeaders(job)))
        .thenCompose(
            step ->
                step.copy() == null
                    ? completedFuture(requireNonNull(step.result()))
                    : store(job, step.copy()))
        .exceptionally(failure -> new Fetched.Failed(null, OriginFailure.of(failure).reason()))
        .thenApply(result -> retire(job.old(), result));
  }

  private Job withOptionalHeaders(Job job) {
    if (lifetimesAreForInlay || !rules.policy().needsOriginsLifetime(job.key(), now())) {
      return job;
    }
    List<String> names =
        Stream.concat(
                job.sent().names().stream(), OriginRequestHeaders.optional(job.cause()).stream())
            .distinct()
            .toList();
    return job.sending(Variant.of(job.cause(), names));
  }

  private CompletableFuture<Step> ask(Job job) {
    HttpHeaders toSend = OriginRequestHeaders.neutral(job.key(), job.sent().values());
    Page old = job.old();
    // After a purge the origin's validators prove nothing: a feed's ETag outlives a trashed story.
    Page toValidate =
        old != null
                && old.copy().status() == 200
                && old.freshness().byOrigin()
                && verdict(old) == Verdict.VALID
            ? old
            : null;
    if (toValidate != null) {
      Optional.ofNullable(toValidate.copy().headers().get("ETag"))
          .ifPresent(etag -> toSend.set("If-None-Match", etag));
      Optional.ofNullable(toValidate.copy().headers().get("Last-Modified"))
          .ifPresent(date -> toSend.set("If-Modified-Since", date));
    }
    long sentAt = now();
    return origin
        .sendNeutral(job.cause().forwarded("GET", job.key().url().target(), toSend))
        .thenCompose(
            response -> {
              Headers headers =
                  response.headers().has("Date")
                      ? response.headers()
                      : response.headers().plus("Date", HttpDates.format(now()));
              if (response.status() == 304) {
                response.body().cancel();
                return toValidate == null
                    ? Step.ending(new Fetched.Failed(null, Reason.ORIGIN_ERROR))
                    : renew(job, toValidate.copy(), headers, sentAt);
              }
              return judge(
                  job,
                  response,
                  cacheability.ofHead(job.key(), response.status(), headers, sentAt, now()));
            });
  }

  private CompletableFuture<Step> renew(Job job, Page.Copy old, Headers update, long sentAt) {
    Headers news = update.without(FIXED_BY_BODY);
    Headers merged = old.headers().without("Age").keep(name -> !news.has(name)).plus(news);
    if (cacheability.ofHead(job.key(), old.status(), merged, sentAt, now())
        instanceof Cacheability.Storable storable) {
      List<String> tags =
          Stream.concat(old.tags().stream(), ResponseHeaders.tags(news).stream())
              .distinct()
              .toList();
      var copy =
          new Page.Copy(
              old.status(),
              ResponseHeaders.withoutTags(storable.headers()),
              job.sent().narrowedTo(rules.policy().variesBy(merged)),
              old.template(),
              storable.freshness(),
              tags);
      return completedFuture(new Step(copy, null));
    }
    return ask(job.replacing(null));
  }

  private CompletableFuture<Step> judge(
      Job job, OriginResponse response, Cacheability.Verdict verdict) {
    boolean haveBetter =
        job.old() != null
            && job.old().copy().status() < 500
            && job.old().freshness().allowsStaleIfError(verdict(job.old()), now());
    if (Cacheability.isFailure(response.status())
        && (haveBetter || verdict instanceof Cacheability.Refused)) {
      return Step.ending(new Fetched.Failed(response, Reason.ORIGIN_ERROR));
    }
    if (verdict instanceof Cacheability.Refused refused) {
      return Step.ending(new Fetched.Unstorable(response, refused.reason()));
    }
    Variant keyed = job.sent().narrowedTo(rules.policy().variesBy(response.headers()));
    if (!((Cacheability.Storable) verdict).standardLifetime()
        && keyed.values().pairs().size() < job.sent().values().pairs().size()) {
      // The origin saw a header that will not be in the key, and has not promised that it ignored
      // it.
      lifetimesAreForInlay = true;
      response.body().cancel();
      return ask(job.sending(keyed));
    }
    return tiers
        .buffers()
        .read(
            job.cause(),
            response,
            rules.maxSize(),
            body ->
                body.isEmpty()
                    ? Step.ending(new Fetched.Unstorable(response, Reason.TOO_LARGE))
                    : CompletableFuture.supplyAsync(
                        () -> make(job, response, (Cacheability.Storable) verdict, body.get()),
                        tiers.workers()))
        .whenComplete(
            (step, failure) -> {
              if (failure != null) {
                origin.report(OriginFailure.of(failure));
              }
            });
  }

  private Step make(Job job, OriginResponse response, Cacheability.Storable head, byte[] body) {
    PageMaker.Made made = maker.make(job.cause(), job.sent(), response.status(), head, body);
    if (made.refusal() == null) {
      return new Step(made.copy(), null);
    }
    var again =
        new OriginResponse(
            response.status(), response.headers(), Pipe.of(job.cause().loop(), body), body.length);
    return new Step(null, new Fetched.Unstorable(again, made.refusal()));
  }

  private CompletableFuture<Fetched> store(Job job, Page.Copy copy) {
    return maker
        .settle(copy, now())
        .thenApply(
            settled -> {
              var page = new Page(job.key(), settled, job.provenance());
              tiers.store(page);
              return new Fetched.Stored(page, false);
            });
  }

  /**
   * An older copy outlives the origin's troubles, but not its word that the page is now otherwise.
   */
  private Fetched retire(@Nullable Page old, Fetched result) {
    if (old == null || result instanceof Fetched.Stored) {
      return result;
    }
    if (result instanceof Fetched.Unstorable unstorable
        && unstorable.reason() != Reason.BROKEN
        && !(unstorable.isDoubtful() && isFresh(old))) {
      tiers.remove(old);
    } else {
      old.fetchFailed(now());
    }
    return result;
  }

  private boolean isFresh(Page page) {
    return now() < page.freshness().expiresAt() && verdict(page) == Verdict.VALID;
  }

  private Plan plan(Freshness freshness, Verdict verdict) {
    return freshness.plan(verdict, now(), tiers.purges().disconnectedSince());
  }

  private Verdict verdict(Page page) {
    return page.verdict(tiers.purges(), rules.configHash());
  }

  private long now() {
    return tiers.clock().millis();
  }
}
