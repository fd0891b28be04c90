package inlay.proxy.origin;

import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import java.util.concurrent.Semaphore;

/**
 * How much to read from the origin at once. Each stream to a slow reader holds on to a read or two,
 * so reads are small. A few large downloads at a time get large ones, which halves their cost.
 */
final class ReadSize extends DefaultMaxMessagesRecvByteBufAllocator {
  static final int LARGE = 256 << 10;
  static final int LARGE_AT_ONCE = 12;

  private static final int SMALL = 16 << 10;
  private static final long LARGE_BODY = 1 << 20;

  private final Semaphore largeReads;
  private boolean large;

  /** {@code largeReads} is shared by a server's connections; the rest belongs to one event loop. */
  ReadSize(Semaphore largeReads) {
    this.largeReads = largeReads;
  }

  void bodyBegins(long length) {
    large = large || (length >= LARGE_BODY && largeReads.tryAcquire());
  }

  void bodyEnds() {
    if (large) {
      large = false;
      largeReads.release();
    }
  }

  @Override
  public ExtendedHandle newHandle() {
    return new MaxMessageHandle() {
      @Override
      public int guess() {
        return large ? LARGE : SMALL;
      }
    };
  }
}
