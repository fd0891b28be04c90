package inlay.proxy.server;

import inlay.proxy.http.Deadline;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Pipe;
import inlay.proxy.http.RequestHead;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import java.io.EOFException;

/** A request's body on its way in, with the limits on its size and on a sender who stalls. */
final class RequestBody implements Pipe.Source {
  private final Exchange exchange;
  private final Pipe pipe;
  private final Deadline stall;
  private final boolean tunnel;
  private boolean owesContinue;
  private boolean reading = true;
  private boolean complete;
  private long received;

  /** Neither limit applies to what a client sends after a WebSocket upgrade. */
  RequestBody(Exchange exchange, RequestHead head) {
    this.exchange = exchange;
    this.pipe = new Pipe(exchange.peer.loop(), this);
    this.stall =
        new Deadline(exchange.peer.loop(), () -> reject(new RejectedRequest(408, "body-timeout")));
    this.owesContinue =
        head.headers().contains(HttpHeaderNames.EXPECT, HttpHeaderValues.CONTINUE, true);
    this.tunnel = head.upgrade();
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
      reject(new RejectedRequest(413, "body-too-large"));
    } else {
      resetStallTimeout();
      pipe.push(piece);
    }
  }

  void end() {
    complete = true;
    stall.close();
    pipe.end();
  }

  void reject(RejectedRequest refusal) {
    exchange.reject("POST", refusal);
    close();
  }

  /**
   * Called when the exchange ends. A complete body is kept, since it may still be on its way to the
   * origin.
   */
  void close() {
    stall.close();
    pipe.fail(new EOFException("the request ended early"));
    if (!complete) {
      pipe.cancel();
    }
  }

  @Override
  public void setReading(boolean on) {
    reading = on;
    if (on && owesContinue) {
      owesContinue = false;
      exchange.sendInterim(100, Headers.NONE);
    }
    resetStallTimeout();
    exchange.setReading(on);
  }

  @Override
  public void cancelled() {
    reading = false;
    stall.close();
  }

  private void resetStallTimeout() {
    if (reading && !tunnel && !complete) {
      stall.set(exchange.limits().stallTimeout());
    } else {
      stall.clear();
    }
  }
}
