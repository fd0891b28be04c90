package inlay.blocks.fragment;

/** Events that blocks report for metrics. */
public interface BlockEvents {
  void rendered(String block, long nanos, boolean succeeded);

  /**
   * A reader got the previous slot's fragment or, if {@code placeholder}, the placeholder's own
   * content.
   */
  void fellBack(String block, boolean placeholder);
}
