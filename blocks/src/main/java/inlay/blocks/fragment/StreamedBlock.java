package inlay.blocks.fragment;

import inlay.blocks.page.BlockRef;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A block whose fragments go into pages with their versions, for the stream's script to read. */
public record StreamedBlock(Block block) implements Block {
  @Override
  public List<String> params() {
    return block.params();
  }

  @Override
  public @Nullable Fragment ready(BlockRef ref, long now) {
    Fragment fragment = block.ready(ref, now);
    return fragment == null ? null : fragment.versioned();
  }

  @Override
  public CompletableFuture<Fragment> resolve(BlockRef ref) {
    return block.resolve(ref).thenApply(Fragment::versioned);
  }

  @Override
  public CompletableFuture<Fragment> follow(BlockRef ref) {
    return block.follow(ref);
  }

  @Override
  public CompletableFuture<Fragment> preview(BlockRef ref) {
    return block.preview(ref).thenApply(Fragment::versioned);
  }

  @Override
  public long currentUntil(BlockRef ref, Fragment shown, long now) {
    return block.currentUntil(ref, shown, now);
  }

  @Override
  public long slotEnd(BlockRef ref, long now) {
    return block.slotEnd(ref, now);
  }

  @Override
  public void tick(long now) {
    block.tick(now);
  }

  @Override
  public List<Fragment> fragments(int limit) {
    return block.fragments(limit);
  }
}
