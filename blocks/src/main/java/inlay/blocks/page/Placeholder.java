package inlay.blocks.page;

/** A block's place in a page, and the content that shows if the block has none. */
public record Placeholder(BlockRef ref, Piece fallback) {
  /** The block name of an {@code esi:include}; no configured block can have it. */
  public static final String INCLUDE = "esi:include";

  public boolean isInclude() {
    return ref.name().equals(INCLUDE);
  }
}
