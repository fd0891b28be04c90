package inlay.proxy.app;

import inlay.blocks.fragment.PushedBlock;
import inlay.blocks.fragment.Source;
import inlay.blocks.page.Selector;
import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.newsroom.NewsroomBlock;
import inlay.proxy.newsroom.NewsroomSettings;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.sources.OriginSource;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One entry of {@code blocks}. A new kind of source is a {@link Source} and a case in {@link
 * #recipe}.
 *
 * @param definition changes whenever the block's settings do
 */
public record BlockSettings(
    String name, String source, Optional<Selector> selector, String definition, Recipe recipe) {
  private static final int MAX_BLOCKS = 256;
  private static final int MAX_PARAMS = 8;

  /** What a block is made from, once the node's parts exist. */
  sealed interface Recipe {}

  record Rendering(Function<Toolkit, Source> source) implements Recipe {}

  record Pushed(PushedBlock.Terms terms) implements Recipe {}

  record OfNewsroom(NewsroomBlock block) implements Recipe {}

  /** What sources may use. */
  record Toolkit(InternalClient internalClient, CachePolicy policy) {}

  static List<BlockSettings> read(Section root, NewsroomSettings newsroom) {
    Section blocks = root.section("blocks");
    if (blocks.keys().size() > MAX_BLOCKS) {
      throw root.problem("blocks", "expected at most " + MAX_BLOCKS + " blocks");
    }
    List<String> kinds =
        Stream.concat(Stream.of("origin", "pushed"), NewsroomBlock.SOURCES.stream()).toList();
    return blocks.keys().stream()
        .map(
            name -> {
              if (!name.matches("[a-z0-9][a-z0-9_-]{0,63}")) {
                throw blocks.problem(
                    name, "expected a name of up to 64 letters, digits, hyphens and underscores");
              }
              Section block = blocks.section(name);
              if (!block.has("source")) {
                throw blocks.problem(name, "expected a source, one of " + String.join(", ", kinds));
              }
              String kind =
                  block
                      .required(
                          "source",
                          Units.matching(
                              "(?i)" + String.join("|", kinds),
                              "one of " + String.join(", ", kinds)),
                          "origin")
                      .toLowerCase(Locale.ROOT);
              Recipe recipe = recipe(name, kind, block, newsroom);
              return new BlockSettings(
                  name,
                  kind,
                  block.optional("selector", Selector::new),
                  blocks.describe(name)
                      + (recipe instanceof OfNewsroom own
                          ? root.describe("newsroom") + own.block().template()
                          : ""),
                  recipe);
            })
        .toList();
  }

  private static Recipe recipe(String name, String kind, Section block, NewsroomSettings newsroom) {
    return switch (kind) {
      case "pushed" -> {
        block.only("source", "selector", "params", "max-age", "slot");
        yield new Pushed(
            new PushedBlock.Terms(
                params(block),
                block.duration("max-age", "1d", "1s", "365d"),
                block.duration("slot", "10m", "1s", "1d")));
      }
      case "origin" -> {
        OriginSource.Terms terms =
            OriginSource.read(
                block.only("source", "selector", "params", "path", "extract", "slot"),
                params(block));
        yield new Rendering(kit -> new OriginSource(terms, kit.internalClient(), kit.policy()));
      }
      default -> new OfNewsroom(NewsroomBlock.read(name, kind, block, newsroom));
    };
  }

  private static List<String> params(Section block) {
    List<String> params =
        block.list(
            "params",
            Units.matching(
                "(?!name$)[a-z][a-z0-9_-]{0,31}",
                "a lower-case attribute name other than \"name\""));
    if (params.size() > MAX_PARAMS) {
      throw block.problem("params", "expected at most " + MAX_PARAMS + " parameters");
    }
    return params;
  }
}
