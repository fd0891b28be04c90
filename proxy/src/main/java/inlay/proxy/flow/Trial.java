package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Variant;
import inlay.proxy.store.Page;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks the origin as a miss would and judges its response the same way, but stores nothing. */
public final class Trial {
  /** The origin's response, with the copy that would be stored or the reason that none would. */
  public record Result(
      int status, Headers headers, Page.@Nullable Copy copy, @Nullable Reason refusal) {}

  private final Rules rules;
  private final Tiers tiers;
  private final Origin origin;
  private final Cacheability cacheability;

  public Trial(Rules rules, Tiers tiers, Origin origin) {
    this.rules = rules;
    this.tiers = tiers;
    this.origin = origin;
    this.cacheability = new Cacheability(rules.policy());
  }

  /** Fails if the origin gives no whole answer. */
  public CompletableFuture<Result> run(Request cause, CacheKey key) {
    Request neutral =
        cause.forwarded("GET", key.url().target(), OriginRequestHeaders.neutral(key, Headers.NONE));
    return origin
        .fetches()
        .run(
            cause.loop(),
            () -> {
              long sentAt = tiers.clock().millis();
              return origin
                  .sendNeutral(neutral)
                  .thenCompose(response -> judge(cause, key, response, sentAt));
            });
  }

  private CompletableFuture<Result> judge(
      Request cause, CacheKey key, OriginResponse response, long sentAt) {
    Cacheability.Verdict verdict =
        cacheability.ofHead(
            key, response.status(), response.headers(), sentAt, tiers.clock().millis());
    if (verdict instanceof Cacheability.Refused refused) {
      return refuse(
          response,
          Cacheability.isFailure(response.status()) ? Reason.ORIGIN_ERROR : refused.reason());
    }
    var head = (Cacheability.Storable) verdict;
    return tiers
        .buffers()
        .read(
            cause,
            response,
            rules.maxSize(),
            body ->
                body.isEmpty()
                    ? refuse(response, Reason.TOO_LARGE)
                    : CompletableFuture.supplyAsync(
                        () -> make(cause, response, head, body.get()), tiers.workers()));
  }

  private Result make(
      Request cause, OriginResponse response, Cacheability.Storable head, byte[] body) {
    PageMaker.Made made =
        new PageMaker(rules, cacheability).make(cause, Variant.ONLY, response.status(), head, body);
    return new Result(response.status(), response.headers(), made.copy(), made.refusal());
  }

  private static CompletableFuture<Result> refuse(OriginResponse response, Reason reason) {
    response.body().cancel();
    return completedFuture(new Result(response.status(), response.headers(), null, reason));
  }
}
