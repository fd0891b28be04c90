package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.fetch.BufferedBody;
import inlay.proxy.http.Content;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.ContentDecoder;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * Prepares the body of a response that is for one reader. It streams through untouched unless it
 * may have blocks or includes, or is in a coding that the reader does not accept. Then it is read
 * whole if it comes quickly, so that an unchanged page keeps the origin's compression, and is
 * otherwise assembled as it arrives.
 */
public final class Relay {
  /** A body this short is looked at on the event loop, which costs less than leaving it. */
  private static final int SHORT_BODY = 128 << 10;

  private static final Duration WAIT_FOR_WHOLE = Duration.ofMillis(50);

  /** A body that is ready to send, with the headers that describe it. */
  record Opened(Headers headers, Content content) {}

  private final Scanner scanner;
  private final int maxSize;
  private final MemoryBudget budget;
  private final Executor workers;

  public Relay(Scanner scanner, int maxSize, MemoryBudget budget, Executor workers) {
    this.scanner = scanner;
    this.maxSize = maxSize;
    this.budget = budget;
    this.workers = workers;
  }

  /** {@code fill} resolves a template's placeholders. Fails if a body that is read whole is cut. */
  CompletableFuture<Opened> open(
      RenderContext context,
      PageSource.Relayed relayed,
      Function<Template, CompletableFuture<Assembly>> fill) {
    Request request = context.request();
    OriginResponse response = relayed.response();
    Headers headers = response.headers();
    Scanner.Head head = scannerHead(request.head(), relayed);
    boolean mayChange = scanner.mayChange(head);
    boolean readable =
        response.status() >= 200
            && response.status() != 206
            && Response.mayHaveContent(response.status())
            && ContentDecoder.canDecode(headers);
    if (!readable
        || request.head().isHead()
        || (!mayChange && ContentCodings.suit(request.head(), headers))) {
      long length = request.head().isHead() && mayChange ? -1 : response.length();
      return completedFuture(new Opened(headers, new Content.Streamed(response.body(), length)));
    }
    return read(request, response, WAIT_FOR_WHOLE)
        .thenCompose(
            body -> {
              if (!(body instanceof BufferedBody.Whole whole)) {
                return completedFuture(stream(request, response, head, fill));
              }
              Executor executor = whole.bytes().length <= SHORT_BODY ? Runnable::run : workers;
              return completedFuture(whole.bytes())
                  .thenComposeAsync(
                      received -> assemble(context, headers, head, received, fill), executor);
            });
  }

  /** The editor shows markers as they are typed, so wp-admin's pages are not filled. */
  private static Scanner.Head scannerHead(RequestHead request, PageSource.Relayed relayed) {
    Scanner.Head head = ResponseHeaders.forScanner(relayed.response().headers(), request.url());
    boolean admin =
        relayed.reason() == Reason.ADMIN
            || (!relayed.neutral() && request.path().contains("/wp-admin/"));
    return admin ? new Scanner.Head(head.contentType(), false, head.esi(), head.site()) : head;
  }

  /** The memory stays reserved until the reader has taken the response. */
  private CompletableFuture<BufferedBody> read(
      Request request, OriginResponse response, Duration wait) {
    var timer =
        request.loop().schedule(response.body()::stopCollecting, wait.toMillis(), MILLISECONDS);
    return BufferedBody.read(response, maxSize, budget)
        .whenComplete(
            (body, failure) -> {
              timer.cancel(false);
              if (body instanceof BufferedBody.Whole whole) {
                request.onLoop(() -> request.connection().whenDone(whole.memory()::release));
              }
            });
  }

  private CompletableFuture<Opened> assemble(
      RenderContext context,
      Headers headers,
      Scanner.Head head,
      byte[] received,
      Function<Template, CompletableFuture<Assembly>> fill) {
    RequestHead request = context.request().head();
    byte[] plain = ContentDecoder.decode(headers, received, maxSize).orElse(null);
    if (plain == null) {
      // It decodes to more than can be held, so it is assembled in steps.
      var again =
          new OriginResponse(
              200, headers, Pipe.of(context.request().loop(), received), received.length);
      return completedFuture(stream(context.request(), again, head, fill));
    }
    Opened unchanged =
        ContentCodings.suit(request, headers)
            ? new Opened(headers, new Content.Whole(Body.of(Coding.IDENTITY, received)))
            : new Opened(
                ResponseHeaders.decoded(headers),
                new Content.Whole(Body.of(Coding.IDENTITY, plain)));
    if (!scanner.mayChange(head, plain)) {
      return completedFuture(unchanged);
    }
    return CompletableFuture.supplyAsync(() -> scanner.scan(head, plain), workers)
        .thenCompose(
            template ->
                template.isEmpty()
                    ? completedFuture(unchanged)
                    : fill.apply(template.get())
                        .thenApply(
                            assembly -> {
                              Body body = assembly.gzipOrPlain(ContentCodings.accepted(request));
                              Headers assembled = ResponseHeaders.assembled(headers);
                              return new Opened(
                                  recoded(
                                      context.isPrivate()
                                          ? ResponseHeaders.unstorable(assembled)
                                          : assembled,
                                      body.coding()),
                                  new Content.Whole(body));
                            }));
  }

  private Opened stream(
      Request request,
      OriginResponse response,
      Scanner.Head head,
      Function<Template, CompletableFuture<Assembly>> fill) {
    var assembler =
        new StreamingAssembler(
            request,
            response,
            scanner.start(head, maxSize),
            budget.reserve(MediaType.of(response.headers())),
            fill,
            workers);
    Headers headers =
        scanner.mayChange(head)
            ? ResponseHeaders.assembled(response.headers())
            : response.headers();
    // The headers leave before it is known whether an include is the reader's own.
    return new Opened(
        recoded(head.esi() ? ResponseHeaders.unstorable(headers) : headers, assembler.coding()),
        new Content.Streamed(assembler.start(), -1));
  }

  private static Headers recoded(Headers headers, Coding coding) {
    return ResponseHeaders.coded(
        ResponseHeaders.varying(ResponseHeaders.decoded(headers), List.of("Accept-Encoding")),
        coding);
  }

  /**
   * Reads an ESI include whole. Fails if it is too large or too slow, or if there is no memory for
   * it.
   */
  CompletableFuture<Template> readTemplate(
      Request request, OriginResponse response, Duration wait) {
    Scanner.Head head = ResponseHeaders.forScanner(response.headers(), request.head().url());
    return read(request, response, wait)
        .thenApplyAsync(
            body -> {
              response.body().cancel();
              Optional<byte[]> decoded =
                  body instanceof BufferedBody.Whole whole
                      ? ContentDecoder.decode(response.headers(), whole.bytes(), maxSize)
                      : Optional.empty();
              byte[] plain =
                  decoded.orElseThrow(
                      () -> new IllegalStateException("the include is too large or too slow"));
              return scanner.scan(head, plain).orElseGet(() -> Template.of(Piece.deflate(plain)));
            },
            workers);
  }
}
