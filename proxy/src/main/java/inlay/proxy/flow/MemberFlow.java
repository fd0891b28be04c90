package inlay.proxy.flow;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.members.Member;
import inlay.proxy.members.MemberState;
import inlay.proxy.members.Session;
import inlay.proxy.members.SessionEndpoints;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cookie;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.MemberHeaders;
import inlay.proxy.policy.Reason;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Finds the page for a request with a session cookie: asks whose the session is, and then looks in
 * the cache under that member's group. Whatever is in doubt bypasses.
 */
public final class MemberFlow {
  private final CachePolicy policy;
  private final MemberState members;
  private final InternalClient client;
  private final GroupPageFinder pages;
  private final PassThrough passThrough;
  private final WaitingRequests waiting;

  public MemberFlow(
      CachePolicy policy,
      MemberState members,
      InternalClient client,
      GroupPageFinder pages,
      PassThrough passThrough,
      WaitingRequests waiting) {
    this.policy = policy;
    this.members = members;
    this.client = client;
    this.pages = pages;
    this.passThrough = passThrough;
    this.waiting = waiting;
  }

  /** Null if the request has no member's cookie. Its other cookies count as any reader's do. */
  @Nullable CompletableFuture<PageSource> find(
      Request request, Decision.Bypass listed, CookieFlow cookies, long now) {
    RequestHead head = request.head();
    SessionEndpoints.Endpoint endpoint = members.endpoints().of(head);
    Session session =
        endpoint == null || CachePolicy.isStatic(head.path()) ? null : Session.of(head, endpoint);
    if (session == null) {
      return null;
    }
    Decision rest = policy.decide(session.rest(), now);
    if (rest instanceof CacheKey key) {
      return find(request, session, key, now);
    }
    return ((Decision.Bypass) rest).reason() == Reason.COOKIE
        ? cookies.find(
            request, session.rest(), listed, key -> find(request, session, key, now), now)
        : null;
  }

  private CompletableFuture<PageSource> find(
      Request request, Session session, CacheKey key, long now) {
    CompletableFuture<Optional<Member>> asked =
        members.sessions().find(session, key.device(), request, client, now);
    if (!asked.isDone() && waiting.isFull()) {
      return WaitingRequests.refusal();
    }
    return asked
        .handleAsync(
            (member, failure) -> {
              if (failure != null) {
                // A bypass would only join the same full queue, or wait for the same silent origin.
                Reason reason = OriginFailure.of(failure).reason();
                return reason == Reason.ORIGIN_ERROR
                    ? passThrough.bypass(request, Reason.SESSION)
                    : CompletableFuture.<PageSource>completedFuture(
                        new PageSource.Unavailable(reason));
              }
              return member.isEmpty()
                  ? passThrough.bypass(request, Reason.SESSION)
                  : pages.find(request, session, member.get(), key.forGroup(member.get().group()));
            },
            request::onLoop)
        .thenCompose(source -> source);
  }

  /**
   * Learns where a site answers about sessions. A response that sets a session's cookie, as a
   * sign-out does, ends that session here without waiting for the purge.
   */
  void note(RequestHead request, Headers response) {
    if (response.has(MemberHeaders.ANNOUNCEMENT)) {
      members.endpoints().note(request.host(), response);
    }
    SessionEndpoints.Endpoint endpoint = members.endpoints().of(request);
    if (endpoint != null && Cookie.setBy(response).contains(endpoint.cookie())) {
      Optional.ofNullable(Session.of(request, endpoint)).ifPresent(members.sessions()::forget);
    }
  }
}
