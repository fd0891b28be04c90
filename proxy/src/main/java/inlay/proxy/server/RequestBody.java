package inlay.proxy.server;

import inlay.proxy.http.Deadline;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Pipe;
import io.netty.buffer.ByteBuf;
import java.io.EOFException;
import java.util.function.Consumer;

/** A request's body on its way in, with the limits on its size and on a sender who stalls. */
final class RequestBody implements Pipe.Source {
  private final Exchange exchange;
  private final Pipe pipe;
  private final Consumer<Boolean> valve;
  private final Deadline stall;
  private final boolean tunnel;
  private boolean owesContinue;
  private boolean flowing = true;
  private boolean complete;
  private long received;

  /** {@code valve} lets the sender go on, or holds them back. A tunnel has neither limit. */
  RequestBody(Exchange exchange, boolean expectsContinue, boolean tunnel, Consumer<Boolean> valve) {
    this.exchange = exchange;
    this.pipe = new Pipe(exchange.peer.loop(), this);
    this.valve = valve;
    this.stall =
        new Deadline(
            exchange.peer.loop(), () -> breakOff(new RejectedRequest(408, "body-timeout")));
    this.owesContinue = expectsContinue;
    this.tunnel = tunnel;
  }

  Pipe pipe() {
    return pipe;
  }

  boolean isComplete() {
    return complete;
  }

  void push(ByteBuf piece) {
    received += piece.readableBytes();
    if (!tunnel && received > exchange.limits().body()) {
      piece.release();
      breakOff(new RejectedRequest(413, "body-too-large"));
    } else {
      watch();
      pipe.push(piece);
    }
  }

  void end() {
    complete = true;
    stall.close();
    pipe.end();
  }

  void breakOff(RejectedRequest refusal) {
    exchange.refuse("POST", refusal);
    close();
  }

  /** The exchange is over. A whole body is left to whoever took it: the origin may yet want it. */
  void close() {
    stall.close();
    pipe.fail(new EOFException("the request ended early"));
    if (!complete) {
      pipe.cancel();
    }
  }

  @Override
  public void flow(boolean on) {
    flowing = on;
    if (on && owesContinue) {
      owesContinue = false;
      exchange.sendInterim(100, Headers.NONE);
    }
    watch();
    valve.accept(on);
  }

  @Override
  public void cancelled() {
    flowing = false;
    stall.close();
  }

  private void watch() {
    if (flowing && !tunnel && !complete) {
      stall.set(exchange.limits().stallTimeout());
    } else {
      stall.clear();
    }
  }
}
