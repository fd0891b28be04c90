package inlay.newsroom.feature;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.node.ObjectNode;
import inlay.blocks.store.Failures;
import inlay.blocks.store.SiteLog;
import inlay.newsroom.feature.WordPressApi.Posts;
import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.Story;
import inlay.newsroom.story.StoryJson;
import inlay.newsroom.story.StoryWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Brings the catalogue in line with WordPress, one run at a time, on a thread of its own.
 *
 * <p>A whole run reads every post, newest first. A quick run reads the last modified and the last
 * published until a page brings nothing new. The API does not list what was taken down, but it
 * gives a total, and when that differs from the number of posts known, the run becomes a whole one.
 * A story is deleted only if the importer put it there and WordPress, asked for it by ID, does not
 * give it.
 */
final class Importer {
  private static final String STOPPED = "Inlay was stopped or reloaded";

  /**
   * How the last run is going or went.
   *
   * @param skipped posts that the catalogue refused
   * @param error empty unless it failed
   */
  record Progress(
      boolean running,
      long read,
      long total,
      long changed,
      long removed,
      long skipped,
      String error) {}

  enum Extent {
    WHOLE,
    QUICK
  }

  private final SiteLog logger = SiteLog.of(Importer.class);
  private final WordPressApi.FrontPage site;
  private final List<String> types;
  private final Catalogue catalogue;
  private final StoryWriter writer;

  /** By type, the posts that WordPress listed. Touched only by the run under way. */
  private final Map<String, Set<String>> known = new HashMap<>();

  private volatile Progress progress = new Progress(false, 0, 0, 0, 0, 0, "");
  private volatile boolean stopped;

  Importer(
      WordPressApi.FrontPage site, List<String> types, Catalogue catalogue, StoryWriter writer) {
    this.site = site;
    this.types = types;
    this.catalogue = catalogue;
    this.writer = writer;
  }

  Progress progress() {
    return progress;
  }

  /** Starts a run and returns true, unless one is under way. */
  synchronized boolean start(Extent extent) {
    if (progress.running()) {
      return false;
    }
    String lastError = progress.error();
    progress = new Progress(true, 0, 0, 0, 0, 0, "");
    Thread thread = new Thread(() -> new Run().run(extent, lastError), "inlay-import");
    thread.setDaemon(true);
    thread.start();
    return true;
  }

  /** After a reload, stops the previous importer and keeps reporting its last run. */
  void replace(Importer old) {
    old.stop();
    Progress last = old.progress;
    progress =
        new Progress(
            false,
            last.read(),
            last.total(),
            last.changed(),
            last.removed(),
            last.skipped(),
            last.running() ? STOPPED : last.error());
  }

  /** Ends a run at its next request. */
  void stop() {
    stopped = true;
  }

  private final class Run {
    private final WordPressApi api =
        new WordPressApi(
            query -> {
              if (stopped) {
                throw new IOException(STOPPED);
              }
              return site.get(query);
            });
    private long read;
    private long total;
    private long changed;
    private long removed;
    private long skipped;
    private long noRoom;

    void run(Extent extent, String lastError) {
      String error = "";
      try {
        for (String type : types) {
          Set<String> listed = known.remove(type);
          boolean upToDate = extent == Extent.QUICK && listed != null && readChanges(type, listed);
          known.put(type, upToDate && listed != null ? listed : readAll(type));
        }
        if (noRoom > 0) {
          throw new IOException("no room for " + noRoom + " posts: " + writer.whyFull());
        }
      } catch (IOException | RuntimeException e) {
        error = Failures.reason(e);
        if (!error.equals(lastError) && !stopped) {
          logger.warn("Importing stories failed: {}", error);
        }
      }
      progress = new Progress(false, read, total, changed, removed, skipped, error);
    }

    private boolean readChanges(String type, Set<String> listed) throws IOException {
      long claimed = -1;
      for (String order : List.of("orderby=modified&order=desc", "orderby=date&order=desc")) {
        boolean more = true;
        for (int page = 1; more; page++) {
          Posts posts = api.posts(type, order, page);
          long before = changed + removed;
          importPage(type, posts);
          boolean news = listed.addAll(posts.ids()) || changed + removed > before;
          more = news && page < posts.pages();
          claimed = posts.total();
        }
      }
      if (claimed != listed.size()) {
        return false;
      }
      // Another node may have imported a post that came and went between two runs on this one.
      removeUnlisted(type, listed);
      return true;
    }

    private Set<String> readAll(String type) throws IOException {
      Set<String> listed = new HashSet<>();
      long before = read;
      List<String> previous = List.of();
      for (int page = 1, pages = 1; page <= pages; page++) {
        Posts posts = api.posts(type, "orderby=id&order=desc", page);
        total = Math.max(total, before + posts.total());
        importPage(type, posts);
        // Catches an origin that ignores the page number.
        if (posts.ids().equals(previous) && !previous.isEmpty()) {
          throw new IOException("the origin gave the same " + type + " again as page " + page);
        }
        listed.addAll(posts.ids());
        previous = posts.ids();
        pages = posts.pages();
      }
      removeUnlisted(type, listed);
      return listed;
    }

    private void removeUnlisted(String type, Set<String> listed) throws IOException {
      List<String> missing = new ArrayList<>();
      catalogue
          .walk(
              stories -> {
                stories.stream()
                    .filter(
                        story -> story.importedAs().equals(type) && !listed.contains(story.id()))
                    .forEach(story -> missing.add(story.id()));
                return completedFuture(null);
              })
          .join();
      removeUnlessPublic(type, missing);
    }

    private void importPage(String type, Posts posts) throws IOException {
      Map<String, Story> old = catalogue.find(posts.ids()).join();
      Set<String> notPublic = new HashSet<>(old.keySet());
      List<Story> stories = new ArrayList<>();
      for (ObjectNode post : posts.stories()) {
        String id = post.path("id").asText();
        notPublic.remove(id);
        try {
          stories.add(StoryJson.parse(id, post).imported(type, old.get(id)));
        } catch (IllegalArgumentException e) {
          skipped++;
          logger.warn("Post {} was not imported: {}", post.path("id").asLong(), e.getMessage());
        }
      }
      remove(List.copyOf(notPublic));
      StoryWriter.WriteResult outcome = writer.change(stories, List.of()).join();
      changed += outcome.changed();
      noRoom += outcome.refused();
      if (outcome.changed() > 0) {
        // The plugin may have taken a post down after it was read here and before it was written.
        removeUnlessPublic(type, stories.stream().map(Story::id).toList());
      }
      read += posts.ids().size();
      progress = new Progress(true, read, total, changed, removed, skipped, "");
    }

    private void removeUnlessPublic(String type, List<String> ids) throws IOException {
      Set<String> open = api.stillPublic(type, ids);
      remove(ids.stream().filter(id -> !open.contains(id)).toList());
    }

    private void remove(List<String> ids) {
      if (!ids.isEmpty()) {
        removed += writer.change(List.of(), ids).join().changed();
      }
    }
  }
}
