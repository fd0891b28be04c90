package inlay.blocks.store;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Waits for several futures at once. */
public final class Futures {
  private Futures() {}

  /** Their results in order, once all have ended. It fails if any of them did. */
  public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
        .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
  }
}
