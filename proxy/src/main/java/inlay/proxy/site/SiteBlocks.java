package inlay.proxy.site;

import static java.util.Objects.requireNonNull;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.FragmentRenderer;
import inlay.blocks.fragment.PushedBlock;
import inlay.blocks.fragment.SlottedBlock;
import inlay.blocks.fragment.Source;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Selector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A site's live blocks by name, and the scanner that finds their places in a page. */
record SiteBlocks(Map<String, Block> byName, Scanner scanner) {
  private static final long LEAST_BYTES_PER_BLOCK = 4L * Fragment.MAX_BYTES;

  /** {@code sources} has one for each block that is not pushed. */
  static SiteBlocks of(Settings settings, Map<String, Source> sources, SiteState state) {
    Map<String, List<String>> params = new HashMap<>();
    Map<String, Selector> selectors = new HashMap<>();
    sources.forEach((name, source) -> params.put(name, source.params()));
    for (BlockSettings block : settings.blocks()) {
      block.selector().ifPresent(selector -> selectors.put(block.name(), selector));
      if (block.kind() instanceof BlockSettings.Pushed pushed) {
        params.put(block.name(), pushed.terms().params());
      }
    }
    var markers = new Markers(params);
    long bytesEach =
        Math.max(LEAST_BYTES_PER_BLOCK, state.budget.forFragments() / Math.max(1, params.size()));
    Map<String, Block> blocks = new LinkedHashMap<>();
    for (BlockSettings block : settings.blocks()) {
      String name = block.name();
      if (block.kind() instanceof BlockSettings.Pushed pushed) {
        blocks.put(
            name,
            new PushedBlock(name, pushed.terms(), state.stores.pushes(), markers, state.metrics));
      } else {
        var renderer =
            new FragmentRenderer(
                name,
                block.definition(),
                requireNonNull(sources.get(name)),
                markers,
                state.clock,
                state.workers,
                state.metrics);
        blocks.put(
            name,
            new SlottedBlock(
                renderer,
                state.stores.fragments(),
                state.stores.purges(),
                state.clock,
                state.metrics,
                bytesEach));
      }
    }
    return new SiteBlocks(blocks, new Scanner(markers, selectors, settings.rewrites()));
  }
}
