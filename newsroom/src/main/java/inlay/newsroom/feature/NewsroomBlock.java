package inlay.newsroom.feature;

import inlay.newsroom.feed.Feed;
import inlay.newsroom.list.HostScope;
import inlay.newsroom.list.Layout;
import inlay.newsroom.markup.BlockTemplate;
import inlay.newsroom.markup.Resources;
import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The settings of one block whose source is the newsroom.
 *
 * @param link the pattern of its links to days or pages
 */
public record NewsroomBlock(String name, Kind kind, Layout layout, String template, String link) {
  /** The values of {@code source} that are the newsroom's. */
  public static final List<String> SOURCES = Stream.of(Kind.values()).map(Kind::label).toList();

  private static final int LARGEST_TEMPLATE = 256 * 1024;

  /** A value of {@code source}, with the keys that it takes besides a template and words. */
  enum Kind {
    POPULAR("10m", "host", "slot", "size"),
    TRENDING("10m", "host", "size", "link"),
    LATEST("10m", "host", "slot", "size"),
    SECTION("10m", "host", "slot", "size"),
    CALENDAR("10m", "host", "slot", "link"),
    FEED("1m", "host", "slot", "size"),
    PREFERENCES("10m");

    private final String slot;
    private final String keys;

    Kind(String slot, String... keys) {
      this.slot = slot;
      this.keys = String.join(" ", keys);
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }

    boolean needsViews() {
      return this == POPULAR || this == TRENDING;
    }
  }

  /** Reads a block's section, but for {@code source} and {@code selector}. */
  public static NewsroomBlock read(
      String name, String source, Section block, NewsroomSettings newsroom) {
    Kind kind = Kind.valueOf(source.toUpperCase(Locale.ROOT));
    block.only(("source selector template words " + kind.keys).strip().split(" ", -1));
    if (kind == Kind.TRENDING && newsroom.regions().isEmpty()) {
      throw block.problem("source", "trending needs newsroom.regions, such as { gb: 90m, ie: 4h }");
    }
    String template = template(kind, block);
    Layout layout =
        new Layout(
            look(name, template, block, newsroom),
            block.duration("slot", kind.slot, "1s", "1d"),
            block.number("size", 10, 1, kind == Kind.FEED ? Feed.MOST_ENTRIES : Layout.LARGEST),
            block.optional("host", NewsroomBlock::scope).orElseGet(HostScope.PageHost::new));
    String link = block.text("link", kind == Kind.CALENDAR ? "/{year}/{month}/{day}/" : "");
    return new NewsroomBlock(name, kind, layout, template, link);
  }

  private static HostScope scope(String text) {
    String host =
        Units.matching("[A-Za-z0-9_.-]+(:\\d+)?", "all, or a host such as news.example")
            .apply(text);
    return host.equalsIgnoreCase("all") ? new HostScope.AllHosts() : new HostScope.NamedHost(host);
  }

  private static BlockTemplate look(
      String name, String template, Section block, NewsroomSettings newsroom) {
    var words = NewsroomSettings.words(block.section("words"), newsroom.words());
    try {
      return new BlockTemplate(name, template, words, newsroom.locale(), newsroom.zone());
    } catch (IllegalArgumentException e) {
      throw block.problem("template", "expected a Mustache template: " + e.getMessage());
    }
  }

  private static String template(Kind kind, Section block) {
    Optional<Path> file = block.readableFile("template");
    if (file.isEmpty()) {
      return Resources.text(kind.label() + ".mustache");
    }
    try {
      if (Files.size(file.get()) > LARGEST_TEMPLATE) {
        throw block.problem("template", "expected a file of at most 256KB");
      }
      return Files.readString(file.get()).replaceFirst("^\uFEFF", "");
    } catch (CharacterCodingException e) {
      throw block.problem("template", "expected a file saved as UTF-8");
    } catch (IOException e) {
      throw block.problem("template", "cannot be read: " + e.getMessage());
    }
  }
}
