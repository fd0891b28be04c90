package inlay.proxy.stream;

import static java.nio.charset.StandardCharsets.US_ASCII;

import inlay.proxy.http.Pipe;
import inlay.proxy.http.Request;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One open stream, owned by its connection's event loop.
 *
 * <p>Nothing is queued for it. It knows which version of each topic its page has, and whenever its
 * connection can take more it is sent the newest of those that differ. So a slow reader skips
 * versions, and holds one slice of one event.
 */
final class Subscriber implements Pipe.Source {
  private static final int SLICE_BYTES = 8 << 10;
  private static final int SLICES_PER_TURN = 4;
  private static final byte[] NOTHING = {};

  /** An empty event, and not a comment, so that the script can tell that the stream is alive. */
  private static final byte[] HEARTBEAT = "data:\n\n".getBytes(US_ASCII);

  /** A reader that is still on one event after this many sweeps is cut off, to free the event. */
  private static final int MAX_SWEEPS_PER_EVENT = 3;

  final Pipe pipe;
  boolean queued;

  private final Request.Connection connection;
  private final DeliveryQueue queue;
  private final Topics all;
  private final StreamsByAddress.Lease lease;
  private final List<Topic> topics;
  private final String[] versions;
  private int nextTopic;
  private byte[] writing;
  private int offset;
  private int sweepsSinceEvent;
  private boolean writable;
  private boolean closed;

  /** Takes over the lease, and releases it when it closes. */
  Subscriber(
      Request request,
      DeliveryQueue queue,
      Topics all,
      StreamsByAddress.Lease lease,
      String[] versions) {
    this.pipe = new Pipe(request.loop(), this);
    this.connection = request.connection();
    this.queue = queue;
    this.all = all;
    this.lease = lease;
    this.topics = lease.topics();
    this.versions = versions;
    // Some proxies hold the headers back until the body begins, so a line is sent at once. Its
    // random
    // delay spreads the reconnections of clients other than stream.js, which picks its own.
    this.writing =
        ("retry: " + ThreadLocalRandom.current().nextInt(1_000, 6_000) + "\n\n").getBytes(US_ASCII);
    queue.subscribers.add(this);
    topics.forEach(topic -> topic.subscribersOn(queue).add(this));
  }

  void send() {
    int slices = 0;
    while (writable && (offset < writing.length || takeNextEvent())) {
      if (slices++ == SLICES_PER_TURN) {
        queue.add(this);
        break;
      }
      int size = Math.min(SLICE_BYTES, writing.length - offset);
      offset += size;
      pipe.push(Unpooled.wrappedBuffer(writing, offset - size, size));
    }
    pipe.flush();
  }

  /** Topics take turns, so that one that changes all the time does not shut out the others. */
  private boolean takeNextEvent() {
    writing = NOTHING;
    offset = 0;
    for (int left = versions.length; left > 0; left--) {
      int index = nextTopic;
      nextTopic = (index + 1) % versions.length;
      FragmentEvent event = topics.get(index).newest();
      if (event != null && !event.version.equals(versions[index])) {
        versions[index] = event.version;
        writing = event.bytes;
        sweepsSinceEvent = 0;
        queue.delivered.increment();
        return true;
      }
    }
    return false;
  }

  /** Keeps an idle stream from looking dead to proxies, and cuts off one that is stuck. */
  void sweep() {
    if (offset < writing.length) {
      if (++sweepsSinceEvent >= MAX_SWEEPS_PER_EVENT) {
        connection.abort();
      }
      return;
    }
    if (sweepsSinceEvent > 0) {
      writing = HEARTBEAT;
      offset = 0;
      queue.add(this);
    }
    sweepsSinceEvent = 1;
  }

  /** A client drops an event that is cut short, and gets it again when it reconnects. */
  void end() {
    if (writable) {
      cancelled();
      pipe.end();
    } else if (!closed) {
      connection.abort();
    }
  }

  @Override
  public void setReading(boolean on) {
    writable = on && !closed;
    if (writable) {
      queue.add(this);
    }
  }

  @Override
  public void cancelled() {
    if (!closed) {
      closed = true;
      writable = false;
      queue.subscribers.remove(this);
      topics.forEach(topic -> topic.subscribersOn(queue).remove(this));
      all.release(lease);
    }
  }
}
