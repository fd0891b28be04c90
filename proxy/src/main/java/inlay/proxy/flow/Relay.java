package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.http.Content;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Request;
import inlay.proxy.http.Response;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens a response that is for one reader. It streams through untouched unless it may have blocks
 * or includes, or is in a coding that the reader did not ask for.
 */
final class Relay {
  /** A body this short is looked at on the event loop, which costs less than leaving it. */
  private static final int SHORT_BODY = 128 << 10;

  /** A page that is not whole after this long streams, with its blocks filled on the way. */
  private static final long WAIT_FOR_WHOLE_MILLIS = 50;

  private static final int MAX_DECODED_CHUNK = 64 << 20;

  /** A response's headers with either content that is ready or a template to fill. */
  record Opened(Headers headers, Content content, @Nullable Template template) {}

  private final Rules rules;
  private final Tiers tiers;

  Relay(Rules rules, Tiers tiers) {
    this.rules = rules;
    this.tiers = tiers;
  }

  CompletableFuture<Opened> open(
      Request request,
      PageSource.Relayed relayed,
      Function<Template, CompletableFuture<Assembly>> fill) {
    OriginResponse response = relayed.response();
    Headers headers = response.headers();
    boolean html =
        rules.scansHtml()
            && relayed.reason() != Reason.ADMIN
            && MediaType.of(headers).isHtml()
            && !isAdmin(request, relayed);
    boolean mayChange = html || ResponseHeaders.asksForEsi(headers);
    boolean whole =
        response.status() >= 200
            && response.status() != 206
            && Response.mayHaveContent(response.status())
            && ContentCodings.canDecode(headers);
    if (!whole || request.isHead() || (!mayChange && ContentCodings.suit(request, headers))) {
      return completedFuture(
          streamed(response, request.isHead() && mayChange ? -1 : response.length()));
    }
    if (!StreamDecoder.canDecode(headers)) {
      return read(request, response, mayChange);
    }
    var timer =
        request
            .loop()
            .schedule(response.body()::stopCollecting, WAIT_FOR_WHOLE_MILLIS, MILLISECONDS);
    var head =
        new Scanner.Head(
            headers.text("Content-Type"),
            html,
            ResponseHeaders.asksForEsi(headers),
            request.scheme() + "://" + request.host());
    return read(request, response, mayChange)
        .whenComplete((opened, failure) -> timer.cancel(false))
        .thenApply(
            opened ->
                opened.content() instanceof Content.Streamed
                    ? assembling(request, response, head, fill)
                    : opened);
  }

  private Opened assembling(
      Request request,
      OriginResponse response,
      Scanner.Head head,
      Function<Template, CompletableFuture<Assembly>> fill) {
    var assembler =
        new StreamingAssembler(
            request,
            response.body(),
            new StreamDecoder(response.headers(), MAX_DECODED_CHUNK),
            rules.scanner().start(head, rules.maxSize()),
            fill,
            tiers.workers());
    Headers headers = ResponseHeaders.decoded(response.headers());
    headers = head.html() || head.esi() ? ResponseHeaders.assembled(headers) : headers;
    // The header leaves before it is known whether an include is the reader's own.
    headers = head.esi() ? headers.with("Cache-Control", "private, no-store") : headers;
    return new Opened(
        ResponseHeaders.coded(
            ResponseHeaders.varying(headers, List.of("Accept-Encoding")), assembler.coding()),
        new Content.Streamed(assembler.start(), -1),
        null);
  }

  private static boolean isAdmin(Request request, PageSource.Relayed relayed) {
    return relayed.outcome() == Outcome.BYPASS && request.path().contains("/wp-admin/");
  }

  /**
   * Reads a response whole, for a reader whose request takes no coding; it streams if too large.
   */
  CompletableFuture<Opened> read(Request request, OriginResponse response, boolean scan) {
    return tiers
        .buffers()
        .read(
            request,
            response,
            rules.maxSize(),
            received -> {
              if (received.isEmpty()) {
                return completedFuture(streamed(response, response.length()));
              }
              Executor decoder =
                  received.get().length <= SHORT_BODY ? Runnable::run : tiers.workers();
              return completedFuture(received.get())
                  .thenComposeAsync(
                      bytes -> examine(request, response.headers(), bytes, scan), decoder);
            });
  }

  private CompletableFuture<Opened> examine(
      Request request, Headers headers, byte[] received, boolean scan) {
    byte[] plain = ContentCodings.decode(headers, received, rules.maxSize()).orElse(null);
    if (plain == null) {
      return completedFuture(ready(headers, received));
    }
    Opened unchanged =
        ContentCodings.suit(request, headers)
            ? ready(headers, received)
            : ready(ResponseHeaders.decoded(headers), plain);
    Scanner.Input input = Rules.input(request, headers, plain);
    if (!scan || !rules.scanner().mayChange(input)) {
      return completedFuture(unchanged);
    }
    return CompletableFuture.supplyAsync(
        () ->
            rules
                .scanner()
                .scan(input)
                .map(
                    template ->
                        new Opened(ResponseHeaders.decoded(headers), Content.Whole.NONE, template))
                .orElse(unchanged),
        tiers.workers());
  }

  private static Opened streamed(OriginResponse response, long length) {
    return new Opened(response.headers(), new Content.Streamed(response.body(), length), null);
  }

  private static Opened ready(Headers headers, byte[] body) {
    return new Opened(headers, new Content.Whole(Body.of(Coding.IDENTITY, body)), null);
  }
}
