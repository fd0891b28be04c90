package inlay.newsroom.feature;

import inlay.proxy.config.Section;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.site.Feature;
import inlay.proxy.site.SiteState;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plugs stories, view counts and their blocks into a site. */
public final class NewsroomFeature implements Feature {
  @Override
  public List<String> keys() {
    return List.of("newsroom");
  }

  @Override
  public List<String> blockSources() {
    return NewsroomBlock.SOURCES;
  }

  @Override
  public Configured read(Section root, Map<String, Section> sections) {
    NewsroomSettings settings = NewsroomSettings.read(root);
    List<NewsroomBlock> blocks = new ArrayList<>();
    sections.forEach((name, block) -> blocks.add(NewsroomBlock.read(name, block, settings)));
    return new ConfiguredNewsroom(settings, blocks, root.describe("newsroom"));
  }

  private record ConfiguredNewsroom(
      NewsroomSettings settings, List<NewsroomBlock> blocks, String described)
      implements Configured {
    @Override
    public ZoneId zone() {
      return settings.zone();
    }

    @Override
    public String headSnippet() {
      return settings.headSnippet(needsViews());
    }

    private boolean needsViews() {
      return blocks.stream().anyMatch(block -> block.type().needsViews());
    }

    /** The inline beacon reports every page, so it needs no help with prefetched ones. */
    @Override
    public String speculationSnippet() {
      boolean countsRequests = !settings.beacon() && needsViews();
      return countsRequests ? "<script async src=\"/_inlay/view.js\"></script>" : "";
    }

    @Override
    public String definitionOf(String name) {
      return blocks.stream()
          .filter(block -> block.name().equals(name))
          .map(block -> described + block.templateText())
          .findAny()
          .orElse("");
    }

    @Override
    public Additions install(
        SiteState site, CachePolicy policy, InternalClient client, Optional<String> host) {
      return site.featureState(
              NewsroomState.class,
              () -> new NewsroomState(site.stores(), site.shares(), site.clock(), site.workers()))
          .configure(settings, blocks, policy, client, host);
    }
  }
}
