package inlay.proxy.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.MediaType;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** The result of trying to read a response's body whole. */
public sealed interface BufferedBody {
  /** The caller releases {@code memory} once it has no more use for the bytes. */
  record Whole(byte[] bytes, MemoryBudget.Reservation memory) implements BufferedBody {}

  /** Why the body is still in the response's pipe, from its first byte. */
  enum Unread implements BufferedBody {
    TOO_LARGE,
    /** There was no memory for it, or the caller stopped waiting. */
    NOT_NOW
  }

  /** Fails if the body is cut short. */
  static CompletableFuture<BufferedBody> read(
      OriginResponse response, int limit, MemoryBudget budget) {
    if (response.length() > limit) {
      return completedFuture(Unread.TOO_LARGE);
    }
    MemoryBudget.Reservation memory = budget.reserve(MediaType.of(response.headers()));
    var received = new AtomicLong();
    return response
        .body()
        .collect(
            size -> {
              received.set(size);
              return size <= limit && memory.resize(Math.max(size, response.length()));
            })
        .<BufferedBody>thenApply(
            bytes -> {
              if (bytes.isPresent()) {
                return new Whole(bytes.get(), memory);
              }
              response.body().whenEmptied(memory::release);
              return received.get() > limit ? Unread.TOO_LARGE : Unread.NOT_NOW;
            })
        .whenComplete(
            (body, cutShort) -> {
              if (cutShort != null) {
                memory.release();
              }
            });
  }
}
