package inlay.proxy.site;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.BlockEvents;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.FragmentRenderer;
import inlay.blocks.fragment.PushedBlock;
import inlay.blocks.fragment.SlottedBlock;
import inlay.blocks.fragment.Source;
import inlay.blocks.fragment.StreamedBlock;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Selector;
import inlay.blocks.page.Streaming;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A site's live blocks by name, and the scanner that finds their places in a page.
 *
 * @param configured those of the settings
 * @param all those and the banner
 * @param streamed those of all that also change in open pages
 */
record SiteBlocks(
    Map<String, Block> configured,
    Map<String, Block> all,
    Map<String, Block> streamed,
    Scanner scanner) {
  private static final PushedBlock.Options BANNER =
      new PushedBlock.Options(List.of("site"), Duration.ofDays(365), Duration.ofMinutes(10));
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

    long bytesEach =
        Math.max(LEAST_BYTES_PER_BLOCK, state.budget.forFragments() / Math.max(1, params.size()));
    params.put(Markers.BANNER, BANNER.params());
    var markers = new Markers(params);
    Map<String, Block> blocks = new LinkedHashMap<>();
    for (BlockSettings block : settings.blocks()) {
      String name = block.name();
      if (block.kind() instanceof BlockSettings.Pushed pushed) {
        state.stores.keepPurgesForPushes();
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
    state.shares.share(
        "fragments",
        blocks.values().stream()
            .filter(SlottedBlock.class::isInstance)
            .<Cache<?, ?>>map(block -> ((SlottedBlock) block).memory())
            .toList());
    Map<String, Block> all = new HashMap<>(blocks);
    all.put(
        Markers.BANNER,
        new PushedBlock(
            Markers.BANNER, BANNER, state.stores.pushes(), markers, BlockEvents.IGNORED));
    Map<String, Block> streamed =
        new HashMap<>(settings.server().limits().streams() == 0 ? Map.of() : all);
    settings.blocks().stream()
        .filter(block -> !block.stream())
        .forEach(block -> streamed.remove(block.name()));
    streamed.replaceAll((name, block) -> new StreamedBlock(block));
    var streaming = new Streaming(streamed.keySet(), state.streams::sign);
    return new SiteBlocks(
        blocks, all, streamed, new Scanner(markers, selectors, settings.rewrites(), streaming));
  }

  /** All blocks, as they are filled into pages. */
  Map<String, Block> inPages() {
    Map<String, Block> blocks = new HashMap<>(all);
    blocks.putAll(streamed);
    return blocks;
  }

  /**
   * Those that go into a page as it is stored, with live blocks off. The banner would only shorten
   * its life.
   */
  Map<String, Block> inlined() {
    Map<String, Block> blocks = inPages();
    blocks.remove(Markers.BANNER);
    return blocks;
  }
}
