package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.http.Fields;
import inlay.proxy.http.Request;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginReply;
import inlay.proxy.policy.Forwarding;
import inlay.proxy.policy.PageKey;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Storability;
import inlay.proxy.policy.Variant;
import inlay.proxy.store.Page;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks the origin as a miss would and judges its reply the same way, but stores nothing. */
public final class Trial {
  /** The origin's reply, with the copy that would be stored or the reason that none would. */
  public record Result(
      int status, Fields fields, Page.@Nullable Copy copy, @Nullable Reason refusal) {}

  private final Rules rules;
  private final Tiers tiers;
  private final Origin origin;
  private final Storability storability;

  public Trial(Rules rules, Tiers tiers, Origin origin) {
    this.rules = rules;
    this.tiers = tiers;
    this.origin = origin;
    this.storability = new Storability(rules.policy());
  }

  /** Fails if the origin gives no whole answer. */
  public CompletableFuture<Result> run(Request cause, PageKey key) {
    Request neutral =
        cause.forwarded("GET", key.url().target(), Forwarding.neutral(key, Fields.NONE));
    return origin
        .fetches()
        .run(
            cause.loop(),
            () -> {
              long sentAt = tiers.clock().millis();
              return origin
                  .sendNeutral(neutral)
                  .thenCompose(reply -> judge(cause, key, reply, sentAt));
            });
  }

  private CompletableFuture<Result> judge(
      Request cause, PageKey key, OriginReply reply, long sentAt) {
    Storability.Verdict verdict =
        storability.ofHead(key, reply.status(), reply.fields(), sentAt, tiers.clock().millis());
    if (verdict instanceof Storability.Refused refused) {
      return refuse(
          reply, Storability.isFailure(reply.status()) ? Reason.ORIGIN_ERROR : refused.reason());
    }
    var head = (Storability.Storable) verdict;
    return tiers
        .buffers()
        .read(
            cause,
            reply,
            rules.maxSize(),
            body ->
                body.isEmpty()
                    ? refuse(reply, Reason.TOO_LARGE)
                    : CompletableFuture.supplyAsync(
                        () -> make(cause, reply, head, body.get()), tiers.workers()));
  }

  private Result make(Request cause, OriginReply reply, Storability.Storable head, byte[] body) {
    PageMaker.Made made =
        new PageMaker(rules, storability).make(cause, Variant.ONLY, reply.status(), head, body);
    return new Result(reply.status(), reply.fields(), made.copy(), made.refusal());
  }

  private static CompletableFuture<Result> refuse(OriginReply reply, Reason reason) {
    reply.body().cancel();
    return completedFuture(new Result(reply.status(), reply.fields(), null, reason));
  }
}
