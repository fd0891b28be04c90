package inlay.proxy.origin;

import inlay.proxy.http.Request;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import java.util.concurrent.Semaphore;

/**
 * How much to read from the origin at once. A large read takes a whole page, which then goes on in
 * one write, and halves the cost of a download. But a slow reader holds on to a read or two, so
 * only a few responses at a time get large ones, and each counts until its reader has taken it.
 */
final class ReadSize extends DefaultMaxMessagesRecvByteBufAllocator {
  static final int LARGE = 256 << 10;
  static final int LARGE_AT_ONCE = 12;
  private static final int SMALL = 16 << 10;

  private final Semaphore largeReads;
  private boolean mayBeLarge;
  private boolean hasPermit;

  /** A slow body would otherwise queue many large buffers with a few bytes in each. */
  private boolean lastReadWasShort;

  /** {@code largeReads} is shared by a server's connections; the rest belongs to one event loop. */
  ReadSize(Semaphore largeReads) {
    this.largeReads = largeReads;
  }

  void expectResponse() {
    mayBeLarge = true;
    lastReadWasShort = false;
  }

  /**
   * For a response that has ended, or that may never end. Another may take its place among those
   * with large reads once {@code reader} is done.
   */
  void stopLargeReads(Request.Connection reader) {
    mayBeLarge = false;
    if (hasPermit) {
      hasPermit = false;
      reader.whenDone(largeReads::release);
    }
  }

  @Override
  public ExtendedHandle newHandle() {
    return new MaxMessageHandle() {
      @Override
      public int guess() {
        if (!mayBeLarge || lastReadWasShort) {
          return SMALL;
        }
        hasPermit = hasPermit || largeReads.tryAcquire();
        return hasPermit ? LARGE : SMALL;
      }

      @Override
      public void lastBytesRead(int bytes) {
        super.lastBytesRead(bytes);
        lastReadWasShort = bytes < SMALL;
      }
    };
  }
}
