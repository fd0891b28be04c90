package inlay.proxy.server;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import inlay.proxy.http.Content;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One request and its response, whatever the protocol: asks the handler, then writes the response
 * no faster than the reader takes it. Runs on the connection's event loop.
 */
abstract class Exchange implements Pipe.Sink, Request.Connection {
  private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
  private static final int FLUSH_AT = 32 << 10;

  /** A fast reader of a large body gets this much before the loop's other readers have a turn. */
  private static final int BYTES_PER_TURN = 1 << 20;

  private static final byte[] NOTHING = {};

  protected final Peer peer;
  private final ListenerConfig service;
  private @Nullable Request request;
  private @Nullable Response response;
  private long nanos;
  private long sent;
  private boolean over;
  private @Nullable List<Runnable> afterwards;

  // A whole body: where the next byte is, and how many are left.
  private Iterator<byte[]> parts = Collections.emptyIterator();
  private byte[] part = NOTHING;
  private int offset;
  private long left;

  // A streamed body.
  private @Nullable Pipe pipe;
  private @Nullable ChannelFuture lastWrite;
  private int unflushed;

  Exchange(Peer peer) {
    this.peer = peer;
    this.service = peer.service();
  }

  /**
   * Starts a response. Gives a buffer with {@code room} bytes free, which goes to {@link #write}
   * next.
   *
   * @param withContent false if the response's length is only to be stated, as for HEAD
   */
  protected abstract ByteBuf begin(Response answer, boolean withContent, int room);

  /** Writes what {@link #begin} gave, or more of a whole body. */
  protected abstract ChannelFuture write(ByteBuf bytes, boolean last);

  /** Writes more of a streamed body. */
  protected abstract ChannelFuture writeStreamed(ByteBuf bytes, boolean last);

  protected abstract void flushWrites();

  protected abstract void writeInterim(int status, Headers headers);

  /** The exchange is over; if not {@code whole}, the reader must be able to tell. */
  protected abstract void finish(boolean whole);

  final ServerSettings.Limits limits() {
    return service.limits();
  }

  final boolean isAnswered() {
    return response != null || over;
  }

  final boolean isEventStream() {
    return response != null && MediaType.of(response.headers()).isEventStream();
  }

  final void start(RequestValidator.Head head) {
    CompletableFuture<Response> answer;
    Request admitted;
    try {
      admitted = service.admission().admit(head, peer, this);
    } catch (RejectedRequest refusal) {
      refuse(head.method(), refusal);
      return;
    }
    request = admitted;
    try {
      answer = service.handler().handle(admitted);
    } catch (RuntimeException bug) {
      answer = failedFuture(bug);
    }
    if (answer.isDone() && !answer.isCompletedExceptionally()) {
      // After the loop's other reads: a run of lookups and then a run of writes each keep the
      // processor's caches warm, which saves about a microsecond a hit.
      Response ready = answer.join();
      peer.loop().execute(() -> answer(ready));
    } else {
      answer.whenComplete(
          (late, bug) -> admitted.onLoop(() -> answer(bug == null ? late : crashed(bug))));
    }
  }

  private static Response crashed(Throwable bug) {
    LOG.error("A request failed inside Inlay", bug);
    return Response.error(500, Outcome.ERROR, "internal");
  }

  /** Answers with an error or, if a response has begun, breaks it off. */
  final void refuse(String method, RejectedRequest refusal) {
    if (response != null) {
      abort();
      return;
    }
    if (request == null) {
      var head =
          new RequestHead(
              method, "", "", "", EmptyHttpHeaders.INSTANCE, peer.client(), false, false);
      request = new Request(head, null, peer.loop(), this, System.nanoTime());
    }
    answer(refusal.response());
  }

  @Override
  public final void sendInterim(int status, Headers headers) {
    if (!isAnswered()) {
      writeInterim(status, ResponseHeaders.relayed(headers, Reason.STATUS));
    }
  }

  @Override
  public final boolean isDone() {
    return over;
  }

  @Override
  public final void whenDone(Runnable task) {
    if (over) {
      task.run();
    } else {
      afterwards = afterwards == null ? new ArrayList<>(2) : afterwards;
      afterwards.add(task);
    }
  }

  private void answer(Response answer) {
    if (isAnswered()) {
      answer.content().discard();
      if (over && request != null && request.body() != null) {
        request.body().cancel();
      }
      return;
    }
    response = answer;
    nanos = System.nanoTime() - requireNonNull(request).receivedAt();
    boolean withContent = !request.head().isHead() && Response.mayHaveContent(answer.status());
    if (!withContent) {
      answer.content().discard();
      sendWhole(begin(answer, false, 0), 0);
    } else if (answer.content() instanceof Content.Whole whole) {
      parts = whole.body().parts().iterator();

      left = whole.length();
      int size = (int) Math.min(left, peer.writeSize());
      sendWhole(begin(answer, true, size), size);
    } else {
      pipe = ((Content.Streamed) answer.content()).pipe();
      lastWrite = write(begin(answer, true, 0), false);
      pipe.drainTo(this);
    }
  }

  private void sendWhole(ByteBuf first, int firstSize) {
    ByteBuf out = first;
    long turnEnds = sent + BYTES_PER_TURN;
    for (int size = firstSize; ; out = peer.alloc().ioBuffer(size)) {
      copy(out, size);
      ChannelFuture written = write(out, left == 0);
      flushWrites();
      if (!written.isSuccess()) {
        peer.await(written, size, this::wroteWhole);
        return;
      }
      if (left == 0) {
        end(true);
        return;
      }
      if (sent >= turnEnds) {
        // Scheduled, since Netty runs queued tasks for up to a second before it reads again.
        peer.loop().schedule(() -> wroteWhole(!over), 0, NANOSECONDS);
        return;
      }
      size = (int) Math.min(left, peer.writeSize());
    }
  }

  private void wroteWhole(boolean succeeded) {
    if (!succeeded || left == 0 || over) {
      end(succeeded);
    } else {
      int size = (int) Math.min(left, peer.writeSize());
      sendWhole(peer.alloc().ioBuffer(size), size);
    }
  }

  private void copy(ByteBuf out, int size) {
    for (int wanted = size; wanted > 0; ) {
      if (offset >= part.length) {
        offset = 0;
        part = parts.next();
      } else {
        int taken = Math.min(wanted, part.length - offset);
        out.writeBytes(part, offset, taken);
        offset += taken;
        wanted -= taken;
      }
    }
    left -= size;
    sent += size;
  }

  @Override
  public final void data(ByteBuf piece) {
    unflushed += piece.readableBytes();
    sent += piece.readableBytes();
    lastWrite = writeStreamed(piece, false);
    if (unflushed >= Math.min(FLUSH_AT, peer.writeSize())) {
      flush();
    }
  }

  @Override
  public final void flush() {
    ChannelFuture written = lastWrite;
    if (written == null) {
      return;
    }
    int bytes = unflushed;
    lastWrite = null;
    unflushed = 0;
    flushWrites();
    if (!written.isSuccess()) {
      Pipe source = requireNonNull(pipe);
      source.pause();
      peer.await(
          written,
          bytes,
          succeeded -> {
            if (succeeded) {
              source.resume();
            } else {
              abort();
            }
          });
    }
  }

  @Override
  public final void end() {
    ChannelFuture written = writeStreamed(Unpooled.EMPTY_BUFFER, true);
    flushWrites();
    if (written.isSuccess()) {
      end(true);
    } else {
      peer.await(written, unflushed, this::end);
    }
  }

  @Override
  public final void fail(Throwable cause) {
    flushWrites();
    abort();
  }

  /** The reader has gone, or the response cannot be finished. */
  @Override
  public final void abort() {
    end(false);
  }

  private void end(boolean whole) {
    if (over) {
      return;
    }
    over = true;
    if (pipe != null) {
      pipe.cancel();
    }
    if (afterwards != null) {
      afterwards.forEach(Runnable::run);
    }
    if (request != null && response != null) {
      service.observer().answered(request.head(), response, sent, nanos);
    }
    finish(whole);
  }
}
