package inlay.proxy.crawl;

import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.Transport;
import inlay.proxy.origin.InternalClient.Answer;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginEvents;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Cacheability.Refused;
import inlay.proxy.policy.Cacheability.Storable;
import inlay.proxy.policy.Cacheability.Verdict;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Asks the origin what a node would ask it on a miss, and judges the response as a node would. It
 * stores nothing.
 */
public final class DryRun implements AutoCloseable {
  private static final OriginEvents UNCOUNTED =
      new OriginEvents() {
        @Override
        public void answered(int status, long nanos) {}

        @Override
        public void failed(OriginFailure.Kind kind) {}
      };

  /** A response, and what a node would make of it. */
  public record Result(Answer answer, Verdict verdict) {
    public Optional<Reason> refusal() {
      return verdict instanceof Refused refused ? Optional.of(refused.reason()) : Optional.empty();
    }
  }

  private final Transport transport = Transport.open(1);
  private final CachePolicy policy;
  private final Cacheability cacheability;
  private final BlockingClient client;
  private final Origin origin;

  /** {@code token} signs the reader's address and scheme for the WordPress plugin. */
  public DryRun(OriginSettings settings, CachePolicy policy, String token, RequestPacer pace) {
    this.origin = new Origin(settings, transport, token, UNCOUNTED);
    String urls = settings.urls().stream().map(URI::toString).collect(Collectors.joining(", "));
    this.policy = policy;
    this.cacheability = new Cacheability(policy);
    this.client =
        new BlockingClient("the origin " + urls, origin::sendOwn, pace, settings.timeout());
  }

  public CachePolicy policy() {
    return policy;
  }

  /** A reader's request, as it is once the server has admitted it. */
  public Request request(Link link, String address, HttpHeaders headers) {
    return new Request(
        "GET",
        link.host(),
        link.target(),
        "HTTP/1.1",
        headers,
        new ClientInfo(address, link.scheme(), true),
        null,
        false,
        transport.loops().next(),
        Request.Waiter.IGNORE,
        System.nanoTime());
  }

  /** A request from no reader. */
  public Request request(Link link) {
    return request(link, "127.0.0.1", OriginRequestHeaders.anonymous(Device.DESKTOP));
  }

  public Decision decide(Request request) {
    return policy.decide(request, System.currentTimeMillis());
  }

  /** The fetch that would fill the cache for this reader. */
  public Result neutral(Request reader, CacheKey key) throws IOException, InterruptedException {
    return judge(
        client.send(
            reader.forwarded(
                "GET", key.url().target(), OriginRequestHeaders.neutral(key, Headers.NONE)),
            origin::sendNeutral),
        key);
  }

  /** What this reader would get with no cache in the way. */
  public Result asSent(Request reader, CacheKey key) throws IOException, InterruptedException {
    return judge(
        client.send(reader.forwarded("GET", reader.target(), OriginRequestHeaders.asSent(reader))),
        key);
  }

  private Result judge(OriginResponse response, CacheKey key)
      throws IOException, InterruptedException {
    long now = System.currentTimeMillis();
    Headers headers = response.headers();
    Verdict head = cacheability.ofHead(key, response.status(), headers, now, now);
    boolean endless = head.equals(new Refused(Reason.UPGRADE));
    Optional<byte[]> body = client.plain(response, endless ? 0 : policy.settings().maxSize());
    var answer = new Answer(response.status(), headers, body.orElse(new byte[0]));
    if (!(head instanceof Storable storable)) {
      return new Result(answer, head);
    }
    if (body.isEmpty() || !ContentCodings.canDecode(headers)) {
      return new Result(answer, new Refused(body.isEmpty() ? Reason.TOO_LARGE : Reason.CODING));
    }
    return new Result(answer, cacheability.ofBody(response.status(), storable, body.get()));
  }

  /** Fetches a sitemap. */
  public Answer load(Link link, int limit) throws IOException, InterruptedException {
    return client.whole(request(link), limit);
  }

  public long requests() {
    return client.answered();
  }

  @Override
  public void close() {
    transport.close();
  }
}
