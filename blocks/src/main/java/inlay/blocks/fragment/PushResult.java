package inlay.blocks.fragment;

/** How a push ended. */
public sealed interface PushResult {
  record Stored() implements PushResult {}

  /** The store holds the same or a higher version. */
  record Outdated() implements PushResult {}

  /** The store failed, so only this node shows the fragment. */
  record NotStored(String reason) implements PushResult {}
}
