package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Coding;
import inlay.blocks.assemble.GzipSplicer;
import inlay.blocks.page.BodyScan;
import inlay.blocks.page.Piece;
import inlay.blocks.page.ScannedPart;
import inlay.blocks.page.Template;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.ContentDecoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Fills the blocks of an unstored page as it arrives, so that the reader gets its start at once.
 *
 * <p>It works in steps: what has come is decoded and scanned on a worker, filled, and sent. The
 * origin's pipe is paused during a step and while the reader is behind, so steps never overlap and
 * memory stays bounded. All fields belong to the request's event loop.
 */
final class StreamingAssembler implements Pipe.Sink, Pipe.Source {
  private static final int STEP_BYTES = 64 << 10;
  private static final int MAX_DECODED_STEP = 64 << 20;

  private final Request request;
  private final Pipe in;
  private final Pipe out;
  private final ContentDecoder decoder;
  private final BodyScan scan;
  private final MemoryBudget.Reservation memory;
  private final Function<Template, CompletableFuture<Assembly>> fill;
  private final Executor workers;
  private final @Nullable GzipSplicer gzip;
  private final ByteArrayOutputStream received = new ByteArrayOutputStream();
  private CompletableFuture<?> step = completedFuture(true);
  private boolean readerIsBehind;

  StreamingAssembler(
      Request request,
      OriginResponse response,
      BodyScan scan,
      MemoryBudget.Reservation memory,
      Function<Template, CompletableFuture<Assembly>> fill,
      Executor workers) {
    this.request = request;
    this.in = response.body();
    this.out = new Pipe(request.loop(), this);
    this.decoder = new ContentDecoder(response.headers());
    this.memory = memory;
    this.scan = scan;
    this.fill = fill;
    this.workers = workers;
    this.gzip =
        Coding.GZIP.isIn(ContentCodings.accepted(request.head())) ? new GzipSplicer() : null;
  }

  Coding coding() {
    return gzip == null ? Coding.IDENTITY : Coding.GZIP;
  }

  /** Gives the assembled body. */
  Pipe start() {
    request.onLoop(
        () -> {
          if (gzip != null) {
            send(gzip.header());
          }
          in.drainTo(this);
        });
    return out;
  }

  @Override
  public void data(ByteBuf piece) {
    received.writeBytes(ByteBufUtil.getBytes(piece));
    piece.release();
    if (received.size() >= STEP_BYTES) {
      flush();
    }
  }

  @Override
  public void flush() {
    if (received.size() > 0) {
      in.pause();
      step(this::feed).thenRunAsync(this::resumeIfReady, request.loop());
    }
  }

  /** Without memory for what the scan holds back, the rest of the page passes unchanged. */
  private ScannedPart feed(byte[] chunk) {
    byte[] plain = decode(chunk, false);
    return memory.resize((long) scan.retained() + plain.length)
        ? scan.feed(plain)
        : scan.finish(plain);
  }

  private byte[] decode(byte[] chunk, boolean last) {
    return decoder
        .next(chunk, last, MAX_DECODED_STEP)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "one chunk of the body decodes to over " + MAX_DECODED_STEP + " bytes"));
  }

  @Override
  public void end() {
    step(chunk -> scan.finish(decode(chunk, true)))
        .thenRunAsync(
            () -> {
              if (gzip != null) {
                send(gzip.trailer());
              }
              out.end();
              close();
            },
            request.loop());
  }

  private CompletableFuture<?> step(Function<byte[], ScannedPart> scanner) {
    byte[] chunk = received.toByteArray();
    received.reset();
    step =
        CompletableFuture.supplyAsync(() -> scanner.apply(chunk).toTemplate(), workers)
            .thenCompose(fill)
            .thenAcceptAsync(this::send, request.loop());
    return step.whenCompleteAsync(
        (sent, failure) -> {
          if (failure != null) {
            fail(failure);
          }
        },
        request.loop());
  }

  private void send(Assembly part) {
    for (Piece piece : part.pieces()) {
      send(gzip == null ? piece.plain() : gzip.add(piece));
    }
    out.flush();
  }

  private void send(byte[] bytes) {
    out.push(Unpooled.wrappedBuffer(bytes));
  }

  @Override
  public void fail(Throwable cause) {
    out.fail(cause);
    cancelled();
  }

  @Override
  public void setReading(boolean on) {
    readerIsBehind = !on;
    resumeIfReady();
  }

  private void resumeIfReady() {
    if (step.isDone() && !readerIsBehind) {
      in.resume();
    }
  }

  @Override
  public void cancelled() {
    in.cancel();
    step.whenCompleteAsync((sent, failure) -> close(), request.loop());
  }

  private void close() {
    decoder.close();
    memory.release();
  }
}
