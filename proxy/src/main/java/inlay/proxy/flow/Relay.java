package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.http.Content;
import inlay.proxy.http.Fields;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Reply;
import inlay.proxy.http.Request;
import inlay.proxy.origin.OriginReply;
import inlay.proxy.policy.Codings;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Outgoing;
import inlay.proxy.policy.Reason;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens a reply that is for one reader. It streams through untouched unless it may have blocks or
 * includes, or is in a coding that the reader did not ask for.
 */
final class Relay {
  /** A body this short is looked at on the event loop, which costs less than leaving it. */
  private static final int SHORT_BODY = 128 << 10;

  /** A page that is not whole after this long streams, with its blocks filled on the way. */
  private static final long WAIT_FOR_WHOLE_MILLIS = 50;

  private static final int MAX_DECODED_CHUNK = 64 << 20;

  /** A reply's fields with either content that is ready or a template to fill. */
  record Opened(Fields fields, Content content, @Nullable Template template) {}

  private final Rules rules;
  private final Tiers tiers;

  Relay(Rules rules, Tiers tiers) {
    this.rules = rules;
    this.tiers = tiers;
  }

  CompletableFuture<Opened> open(
      Request request,
      Found.Relayed relayed,
      Function<Template, CompletableFuture<Assembly>> fill) {
    OriginReply reply = relayed.reply();
    Fields fields = reply.fields();
    boolean html =
        rules.scansHtml()
            && relayed.reason() != Reason.ADMIN
            && MediaType.of(fields).isHtml()
            && !isAdmin(request, relayed);
    boolean mayChange = html || Outgoing.asksForEsi(fields);
    boolean whole =
        reply.status() >= 200
            && reply.status() != 206
            && Reply.mayHaveContent(reply.status())
            && Codings.canDecode(fields);
    if (!whole || request.isHead() || (!mayChange && Codings.suit(request, fields))) {
      return completedFuture(streamed(reply, request.isHead() && mayChange ? -1 : reply.length()));
    }
    if (!StreamDecoder.canDecode(fields)) {
      return read(request, reply, mayChange);
    }
    var timer =
        request.loop().schedule(reply.body()::stopCollecting, WAIT_FOR_WHOLE_MILLIS, MILLISECONDS);
    var head =
        new Scanner.Head(
            fields.text("Content-Type"),
            html,
            Outgoing.asksForEsi(fields),
            request.scheme() + "://" + request.host());
    return read(request, reply, mayChange)
        .whenComplete((opened, failure) -> timer.cancel(false))
        .thenApply(
            opened ->
                opened.content() instanceof Content.Streamed
                    ? assembling(request, reply, head, fill)
                    : opened);
  }

  private Opened assembling(
      Request request,
      OriginReply reply,
      Scanner.Head head,
      Function<Template, CompletableFuture<Assembly>> fill) {
    var assembler =
        new StreamingAssembler(
            request,
            reply.body(),
            new StreamDecoder(reply.fields(), MAX_DECODED_CHUNK),
            rules.scanner().start(head, rules.maxSize()),
            fill,
            tiers.workers());
    Fields fields = Outgoing.decoded(reply.fields());
    fields = head.html() || head.esi() ? Outgoing.assembled(fields) : fields;
    // The header leaves before it is known whether an include is the reader's own.
    fields = head.esi() ? fields.with("Cache-Control", "private, no-store") : fields;
    return new Opened(
        Outgoing.coded(Outgoing.varying(fields, List.of("Accept-Encoding")), assembler.coding()),
        new Content.Streamed(assembler.start(), -1),
        null);
  }

  private static boolean isAdmin(Request request, Found.Relayed relayed) {
    return relayed.outcome() == Outcome.BYPASS && request.path().contains("/wp-admin/");
  }

  /** Reads a reply whole, for a reader whose request takes no coding; it streams if too large. */
  CompletableFuture<Opened> read(Request request, OriginReply reply, boolean scan) {
    return tiers
        .buffers()
        .read(
            request,
            reply,
            rules.maxSize(),
            received -> {
              if (received.isEmpty()) {
                return completedFuture(streamed(reply, reply.length()));
              }
              Executor decoder =
                  received.get().length <= SHORT_BODY ? Runnable::run : tiers.workers();
              return completedFuture(received.get())
                  .thenComposeAsync(
                      bytes -> examine(request, reply.fields(), bytes, scan), decoder);
            });
  }

  private CompletableFuture<Opened> examine(
      Request request, Fields fields, byte[] received, boolean scan) {
    byte[] plain = Codings.decode(fields, received, rules.maxSize()).orElse(null);
    if (plain == null) {
      return completedFuture(ready(fields, received));
    }
    Opened unchanged =
        Codings.suit(request, fields)
            ? ready(fields, received)
            : ready(Outgoing.decoded(fields), plain);
    Scanner.Input input = Rules.input(request, fields, plain);
    if (!scan || !rules.scanner().mayChange(input)) {
      return completedFuture(unchanged);
    }
    return CompletableFuture.supplyAsync(
        () ->
            rules
                .scanner()
                .scan(input)
                .map(template -> new Opened(Outgoing.decoded(fields), Content.Whole.NONE, template))
                .orElse(unchanged),
        tiers.workers());
  }

  private static Opened streamed(OriginReply reply, long length) {
    return new Opened(reply.fields(), new Content.Streamed(reply.body(), length), null);
  }

  private static Opened ready(Fields fields, byte[] body) {
    return new Opened(fields, new Content.Whole(Body.of(Coding.IDENTITY, body)), null);
  }
}
