package inlay.proxy.http;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * A request that has passed the server's checks.
 *
 * @param host in lower case, with the port if the reader gave one
 * @param target path and query, in ASCII
 * @param headers without those that concern only the reader's connection
 * @param body the content, if any; after an upgrade, all that the reader sends
 * @param upgrade whether the reader asks for a WebSocket
 * @param loop the event loop that owns the body and any response's stream
 * @param waiter whoever waits for the response
 * @param receivedAt on {@link System#nanoTime}'s scale
 */
public record Request(
    String method,
    String host,
    String target,
    String protocol,
    HttpHeaders headers,
    ClientInfo client,
    @Nullable Pipe body,
    boolean upgrade,
    EventLoop loop,
    Waiter waiter,
    long receivedAt) {

  /** The exchange with the reader, apart from the response itself. */
  public interface Waiter {
    Waiter IGNORE = (status, headers) -> {};

    void send(int status, Headers headers);

    /** Whether there was a reader, who now waits no more. */
    default boolean isOver() {
      return false;
    }

    /** Breaks the response off, so that the reader can tell that it is not whole. */
    default void cutOff() {}

    /** Runs a task once the response has left or been given up; at once, if there is no reader. */
    default void whenOver(Runnable task) {
      task.run();
    }
  }

  /** A GET that Inlay makes of its own accord. */
  public static Request internal(
      EventLoop loop, String scheme, String host, String target, HttpHeaders headers) {
    return new Request(
        "GET",
        host,
        target,
        "HTTP/1.1",
        headers,
        new ClientInfo("127.0.0.1", scheme, false),
        null,
        false,
        loop,
        Waiter.IGNORE,
        System.nanoTime());
  }

  /** A GET for something else, on behalf of the same reader. */
  public Request sibling(String otherTarget, HttpHeaders otherHeaders) {
    return new Request(
        "GET",
        host,
        otherTarget,
        protocol,
        otherHeaders,
        client,
        null,
        false,
        loop,
        Waiter.IGNORE,
        receivedAt);
  }

  /** This request as the origin is to get it. */
  public Request forwarded(String asMethod, String asTarget, HttpHeaders asHeaders) {
    return new Request(
        asMethod,
        host,
        asTarget,
        protocol,
        asHeaders,
        client,
        body,
        upgrade,
        loop,
        waiter,
        receivedAt);
  }

  public Request withBody(Pipe otherBody) {
    return new Request(
        method,
        host,
        target,
        protocol,
        headers,
        client,
        otherBody,
        upgrade,
        loop,
        waiter,
        receivedAt);
  }

  /** Runs a task on this request's event loop, at once if already there. */
  public void onLoop(Runnable task) {
    if (loop.inEventLoop()) {
      task.run();
    } else {
      loop.execute(task);
    }
  }

  /** A header's lines joined into one, so that nothing can hide in a second line. */
  public @Nullable String header(CharSequence name) {
    if (!headers.contains(name)) {
      return null;
    }
    Iterator<String> lines = headers.valueStringIterator(name);
    String first = lines.next();
    if (!lines.hasNext()) {
      return first;
    }
    return String.join(
        HttpHeaderNames.COOKIE.contentEqualsIgnoreCase(name) ? "; " : ", ", headers.getAll(name));
  }

  public String scheme() {
    return client.scheme();
  }

  public String path() {
    return Url.pathOf(target);
  }

  public boolean isHead() {
    return method.equals("HEAD");
  }

  public boolean isRead() {
    return method.equals("GET") || isHead();
  }
}
