package inlay.blocks.fragment;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Markers;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A block whose content is pushed from outside. It holds only settings, which a reload replaces;
 * the content is in {@link PushedFragments}.
 */
public record PushedBlock(
    String name, Options options, PushedFragments pushes, Markers markers, BlockEvents events)
    implements Block {

  /** {@code slot} matters only with live blocks switched off. */
  public record Options(List<String> params, Duration maxAge, Duration slot) {}

  public CompletableFuture<PushResult> push(BlockRef ref, Push push) {
    var unwrapped =
        new Push(
            markers.unwrap(push.html()), push.tags(), push.version(), push.from(), push.until());
    return pushes.put(ref.key(), unwrapped, options.maxAge());
  }

  /** The version stays stored, so that a late push of an older one is still refused. */
  public CompletableFuture<PushResult> delete(BlockRef ref, OptionalLong version) {
    return pushes.delete(ref.key(), version, options.maxAge());
  }

  @Override
  public List<String> params() {
    return options.params();
  }

  @Override
  public @Nullable Fragment ready(BlockRef ref, long now) {
    Fragment fragment = pushes.getIfLoaded(ref.key(), now);
    return fragment == null ? null : countFallback(fragment);
  }

  @Override
  public CompletableFuture<Fragment> resolve(BlockRef ref) {
    return pushes.get(ref.key()).thenApply(this::countFallback);
  }

  @Override
  public CompletableFuture<Fragment> follow(BlockRef ref) {
    return pushes.follow(ref.key());
  }

  /** There is nothing to render, so a preview shows what readers see. */
  @Override
  public CompletableFuture<Fragment> preview(BlockRef ref) {
    return resolve(ref);
  }

  @Override
  public long currentUntil(BlockRef ref, Fragment shown, long now) {
    return pushes.currentUntil(ref.key(), shown, now);
  }

  @Override
  public long slotEnd(BlockRef ref, long now) {
    return BlockSlot.at(now, ref, options.slot().toMillis()).end();
  }

  @Override
  public List<Fragment> fragments(int limit) {
    return pushes.inMemory(name, limit);
  }

  private Fragment countFallback(Fragment fragment) {
    if (fragment.isNone()) {
      events.fellBack(name, true);
    }
    return fragment;
  }
}
