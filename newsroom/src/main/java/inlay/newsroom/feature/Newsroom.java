package inlay.newsroom.feature;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Source;
import inlay.blocks.store.Tables;
import inlay.newsroom.feature.NewsroomBlock.Kind;
import inlay.newsroom.feed.Feed;
import inlay.newsroom.feed.ReaderFeed;
import inlay.newsroom.list.ChannelSection;
import inlay.newsroom.list.Latest;
import inlay.newsroom.list.Layout;
import inlay.newsroom.list.MonthCalendar;
import inlay.newsroom.list.Popular;
import inlay.newsroom.list.ScopedList;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.IndexRebuilder;
import inlay.newsroom.story.StoryTags;
import inlay.newsroom.story.StoryWriter;
import inlay.newsroom.trending.Trending;
import inlay.newsroom.trending.TrendingLists;
import inlay.newsroom.view.Ranking;
import java.time.InstantSource;
import java.util.List;

/** The newsroom's parts, put together for one set of settings. They keep their state in tables. */
record Newsroom(
    NewsroomSettings settings,
    List<NewsroomBlock> blocks,
    Catalogue catalogue,
    StoryWriter desk,
    IndexRebuilder repair,
    Ranking ranking,
    TrendingLists charts,
    ReaderFeed readerFeed) {

  static Newsroom of(
      NewsroomSettings settings,
      List<NewsroomBlock> blocks,
      Tables tables,
      StoryTags.Purger purges,
      InstantSource clock) {
    var readerFeed = new ReaderFeed(clock);
    StoryTags.Purger purger =
        tags -> {
          readerFeed.forget();
          return blocks.isEmpty() ? completedFuture(true) : purges.purge(tags);
        };
    var catalogue = new Catalogue(tables, clock);
    var desk = new StoryWriter(tables, settings.weights(), settings.mostStories(), purger, clock);
    int pageSize =
        blocks.stream()
            .filter(block -> block.kind() == Kind.TRENDING)
            .mapToInt(block -> block.layout().size())
            .max()
            .orElse(0);
    return new Newsroom(
        settings,
        blocks,
        catalogue,
        desk,
        new IndexRebuilder(tables, catalogue, desk, settings.weights(), purger),
        new Ranking(tables),
        new TrendingLists(settings.regions(), pageSize, tables, purger, clock),
        readerFeed);
  }

  boolean has(Kind kind) {
    return blocks.stream().anyMatch(block -> block.kind() == kind);
  }

  boolean needsViews() {
    return blocks.stream().anyMatch(block -> block.kind().needsViews());
  }

  Source source(NewsroomBlock block) {
    return block.kind() == Kind.PREFERENCES
        ? source(block, catalogue)
        : new ScopedList(block.layout().scope(), catalogue, stories -> source(block, stories));
  }

  private Source source(NewsroomBlock block, Catalogue stories) {
    Layout layout = block.layout();
    return switch (block.kind()) {
      case POPULAR -> new Popular(layout, settings.day(), stories, ranking);
      case TRENDING -> new Trending(layout.look(), layout.size(), block.link(), charts, stories);
      case LATEST -> new Latest(layout, stories);
      case SECTION -> new ChannelSection(layout, stories);
      case CALENDAR -> new MonthCalendar(layout.look(), layout.slot(), block.link(), stories);
      case FEED -> new Feed(layout, stories);
      case PREFERENCES -> settings.preferences().form(layout.look());
    };
  }
}
