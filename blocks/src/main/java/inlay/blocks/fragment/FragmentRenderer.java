package inlay.blocks.fragment;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Digest;
import inlay.blocks.page.Markers;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Runs one block's {@link Source} on the workers with a timeout, and names its fragments. */
public final class FragmentRenderer {
  private static final long TIMEOUT_MILLIS = 30_000;

  private final String name;
  private final String definitionHash;
  private final Source source;
  private final Markers markers;
  private final InstantSource clock;
  private final Executor workers;
  private final BlockEvents events;

  /**
   * {@code definition} is all of the block's settings as text. Its hash is in each key, so a
   * fragment that was rendered under other settings is never found.
   */
  public FragmentRenderer(
      String name,
      String definition,
      Source source,
      Markers markers,
      InstantSource clock,
      Executor workers,
      BlockEvents events) {
    this.name = name;
    this.definitionHash = Digest.hex(definition).substring(0, 8);
    this.source = source;
    this.markers = markers;
    this.clock = clock;
    this.workers = workers;
    this.events = events;
  }

  String name() {
    return name;
  }

  List<String> params() {
    return source.params();
  }

  BlockSlot slot(BlockRef ref, long now) {
    return BlockSlot.at(now, ref, source.slot(ref.params()).toMillis());
  }

  /** Equal for two references that show the same fragments. */
  String identity(BlockRef ref) {
    return source.perSite() ? ref.siteKey() : ref.key();
  }

  String key(BlockSlot slot, String mode) {
    return "block:%s:%s:%s:%s".formatted(identity(slot.ref()), definitionHash, mode, slot.number());
  }

  CompletableFuture<String> proposeMode(BlockSlot slot) {
    return ClockDeadline.in(TIMEOUT_MILLIS, clock)
        .orFail(completedFuture(request(slot)).thenComposeAsync(source::mode, workers));
  }

  /** {@code position} is where the purge log stands before rendering begins. */
  CompletableFuture<StoredFragment> render(BlockSlot slot, String mode, Position position) {
    long start = System.nanoTime();
    return ClockDeadline.in(TIMEOUT_MILLIS, clock)
        .orFail(
            completedFuture(request(slot))
                .thenComposeAsync(request -> source.render(request, mode), workers))
        .thenApplyAsync(rendered -> toStored(rendered, position, slot), workers)
        .whenComplete(
            (made, failure) -> events.rendered(name, System.nanoTime() - start, failure == null));
  }

  private StoredFragment toStored(Rendered rendered, Position position, BlockSlot slot) {
    if (rendered.html().length() > Fragment.MAX_BYTES) {
      throw new IllegalStateException("the fragment is over the limit of 1 MB");
    }
    List<String> tags = new ArrayList<>(rendered.subject().tags());
    tags.add("block:" + name);
    var subject = new PurgeSubject(rendered.subject().host(), rendered.subject().target(), tags);
    String html = markers.unwrap(rendered.html());
    return new StoredFragment(html, subject, position, 0, clock.millis(), slot.end());
  }

  private RenderRequest request(BlockSlot slot) {
    String site = source.perSite() ? slot.ref().site() : "";
    return new RenderRequest(slot.ref().params(), site, Instant.ofEpochMilli(slot.start()));
  }
}
