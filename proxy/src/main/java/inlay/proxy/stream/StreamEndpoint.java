package inlay.proxy.stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.assemble.HotCopies;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Streaming;
import inlay.blocks.page.Template;
import inlay.blocks.store.JarResources;
import inlay.proxy.admin.Json;
import inlay.proxy.http.Content;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.ContentCodings;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * {@code GET /_inlay/stream} and its script. Both are answered on the event loop, and any other
 * request goes to {@code others}. The script is compressed as a page is, better as it gets hotter.
 */
public final class StreamEndpoint implements RequestHandler {
  private static final String PATH = "/_inlay/stream";

  /** Read at its first use. */
  private static final class Script {
    static final Assembly TEXT = read();

    private static Assembly read() {
      String script = Markup.compactScript(JarResources.text(Script.class, "stream.js"));
      return Assembly.of(Template.of(Piece.deflate(script.getBytes(UTF_8))), List.of());
    }
  }

  private final Streams streams;
  private final HotCopies copies;
  private final InstantSource clock;
  private final RequestHandler others;
  private final HitCounter scriptHits = new HitCounter();

  public StreamEndpoint(
      Streams streams, HotCopies copies, InstantSource clock, RequestHandler others) {
    this.streams = streams;
    this.copies = copies;
    this.clock = clock;
    this.others = others;
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    RequestHead head = request.head();
    if (head.isRead() && head.path().equals(PATH)) {
      return subscribe(request);
    }
    return head.isRead() && head.path().equals(Streaming.SCRIPT_PATH)
        ? completedFuture(script(head))
        : others.handle(request);
  }

  private CompletableFuture<Response> subscribe(Request request) {
    List<Subscription> asked;
    try {
      asked = subscriptions(request.head());
    } catch (IllegalArgumentException e) {
      return completedFuture(Json.error(400, String.valueOf(e.getMessage())));
    }
    // The request is kept for as long as its stream, and its cookies can outweigh all the rest.
    request.head().headers().remove(HttpHeaderNames.COOKIE);
    return streams
        .signatures
        .signed(asked)
        .handleAsync(
            (signed, failure) ->
                failure == null
                    ? streams.open(request, signed)
                    : completedFuture(streams.refuse(Streams.Refusal.UNAVAILABLE)),
            request::onLoop)
        .thenCompose(response -> response);
  }

  private static List<Subscription> subscriptions(RequestHead head) {
    List<String> blocks =
        new QueryStringDecoder(head.target()).parameters().getOrDefault("b", List.of());
    if (blocks.isEmpty() || blocks.size() > Scanner.MAX_PLACEHOLDERS) {
      throw new IllegalArgumentException(
          "expected from 1 to "
              + Scanner.MAX_PLACEHOLDERS
              + " blocks, each in a parameter named b");
    }
    String site = head.url().site();
    return blocks.stream().map(block -> Subscription.parse(block, site)).toList();
  }

  /** The headers ask proxies neither to hold events back nor to compress them. */
  static Response response(Pipe events) {
    return Response.own(200, "text/event-stream", new byte[0])
        .with("Cache-Control", "private, no-store, no-transform")
        .with("X-Accel-Buffering", "no")
        .with(new Content.Streamed(events, -1));
  }

  private Response script(RequestHead request) {
    Body body =
        copies.choose(Script.TEXT, scriptHits, ContentCodings.accepted(request), clock.millis());
    return Response.own(200, "text/javascript; charset=utf-8", new byte[0])
        .with("Cache-Control", "public, max-age=3600")
        .negotiated(body);
  }
}
