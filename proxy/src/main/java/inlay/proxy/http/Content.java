package inlay.proxy.http;

import inlay.blocks.assemble.Body;

/** What follows a response's header. */
public sealed interface Content {
  /** In bytes, or -1 if that is not known beforehand. */
  long length();

  /** Bytes in memory. */
  record Whole(Body body) implements Content {
    public static final Whole NONE = new Whole(Body.EMPTY);

    @Override
    public long length() {
      return body.length();
    }
  }

  /** Bytes still arriving from the origin. */
  record Streamed(Pipe pipe, long length) implements Content {}

  /** For content that will not be sent. */
  default void discard() {
    if (this instanceof Streamed streamed) {
      streamed.pipe().cancel();
    }
  }
}
