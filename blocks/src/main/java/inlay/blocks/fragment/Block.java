package inlay.blocks.fragment;

import inlay.blocks.page.BlockRef;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Supplies one configured block's fragments. Its futures never fail: if the source or the store
 * does, they complete with a fallback.
 */
public interface Block {
  /** No reader waits longer than this for a fragment. */
  long DEADLINE_MILLIS = 1_000;

  List<String> params();

  /**
   * The hit path: returns what to show now, or null if the caller should {@link #resolve}. Never
   * blocks.
   */
  @Nullable Fragment ready(BlockRef ref, long now);

  /** What to show, within the deadline. */
  CompletableFuture<Fragment> resolve(BlockRef ref);

  /** The same for open pages, which ask again and again, so a fallback is not counted. */
  CompletableFuture<Fragment> follow(BlockRef ref);

  /** The same for a preview, which neither reads nor writes rendered fragments. */
  CompletableFuture<Fragment> preview(BlockRef ref);

  /**
   * Until when a fragment that was just shown stays what the block shows, unless a purge or a push
   * comes. It is no later than {@code now} for a fallback, or for one that has been replaced.
   */
  long currentUntil(BlockRef ref, Fragment shown, long now);

  /** When the time slot that contains {@code now} ends. */
  long slotEnd(BlockRef ref, long now);

  /** Called a few times a second, to render what is in use before a reader asks for it. */
  default void tick(long now) {}

  /** The fragments in this node's memory. */
  List<Fragment> fragments(int limit);
}
