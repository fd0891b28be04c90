package inlay.proxy.crawl;

import inlay.proxy.http.Fields;
import inlay.proxy.http.Request;
import inlay.proxy.http.Sender;
import inlay.proxy.http.Transport;
import inlay.proxy.origin.Errands.Answer;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginEvents;
import inlay.proxy.origin.OriginFailure;
import inlay.proxy.origin.OriginReply;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.Codings;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.Forwarding;
import inlay.proxy.policy.PageKey;
import inlay.proxy.policy.Policy;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Storability;
import inlay.proxy.policy.Storability.Refused;
import inlay.proxy.policy.Storability.Storable;
import inlay.proxy.policy.Storability.Verdict;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Asks the origin what a node would ask it on a miss, and judges the reply as a node would. It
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

  /** A reply, and what a node would make of it. */
  public record Result(Answer answer, Verdict verdict) {
    public Optional<Reason> refusal() {
      return verdict instanceof Refused refused ? Optional.of(refused.reason()) : Optional.empty();
    }
  }

  private final Transport transport = Transport.open(1);
  private final Policy policy;
  private final Storability storability;
  private final Client client;
  private final Origin origin;

  /** {@code token} signs the reader's address and scheme for the WordPress plugin. */
  public DryRun(OriginSettings settings, Policy policy, String token, Pace pace) {
    this.origin = new Origin(settings, transport, token, UNCOUNTED);
    String urls = settings.urls().stream().map(URI::toString).collect(Collectors.joining(", "));
    this.policy = policy;
    this.storability = new Storability(policy);
    this.client = new Client("the origin " + urls, origin::sendOwn, pace, settings.timeout());
  }

  public Policy policy() {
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
        new Sender(address, link.scheme(), true),
        null,
        false,
        transport.loops().next(),
        Request.Waiter.IGNORE,
        System.nanoTime());
  }

  /** A request from no reader. */
  public Request request(Link link) {
    return request(link, "127.0.0.1", Forwarding.anonymous(Device.DESKTOP));
  }

  public Decision decide(Request request) {
    return policy.decide(request, System.currentTimeMillis());
  }

  /** The fetch that would fill the cache for this reader. */
  public Result neutral(Request reader, PageKey key) throws IOException, InterruptedException {
    return judge(
        client.send(
            reader.forwarded("GET", key.url().target(), Forwarding.neutral(key, Fields.NONE)),
            origin::sendNeutral),
        key);
  }

  /** What this reader would get with no cache in the way. */
  public Result asSent(Request reader, PageKey key) throws IOException, InterruptedException {
    return judge(
        client.send(reader.forwarded("GET", reader.target(), Forwarding.asSent(reader))), key);
  }

  private Result judge(OriginReply reply, PageKey key) throws IOException, InterruptedException {
    long now = System.currentTimeMillis();
    Fields fields = reply.fields();
    Verdict head = storability.ofHead(key, reply.status(), fields, now, now);
    boolean endless = head.equals(new Refused(Reason.UPGRADE));
    Optional<byte[]> body = client.plain(reply, endless ? 0 : policy.settings().maxSize());
    var answer = new Answer(reply.status(), fields, body.orElse(new byte[0]));
    if (!(head instanceof Storable storable)) {
      return new Result(answer, head);
    }
    if (body.isEmpty() || !Codings.canDecode(fields)) {
      return new Result(answer, new Refused(body.isEmpty() ? Reason.TOO_LARGE : Reason.CODING));
    }
    return new Result(answer, storability.ofBody(reply.status(), storable, body.get()));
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
