package inlay.newsroom.list;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.newsroom.story.Catalogue;
import inlay.newsroom.story.StoryUrl;
import java.util.concurrent.CompletableFuture;

/** Which host's stories a block lists. */
public sealed interface HostScope {
  /** The stories to list on a page of {@code site}, which is a scheme and host. */
  CompletableFuture<Catalogue> select(Catalogue all, String site);

  /** Those on the host of the page that shows the block. */
  record PageHost() implements HostScope {
    @Override
    public CompletableFuture<Catalogue> select(Catalogue all, String site) {
      return all.forPageOn(StoryUrl.parse(site).host());
    }
  }

  /** Those on one host, wherever the block is shown. */
  record NamedHost(String host) implements HostScope {
    @Override
    public CompletableFuture<Catalogue> select(Catalogue all, String site) {
      return completedFuture(all.on(StoryUrl.of(host, "/").host()));
    }
  }

  /** Every story. */
  record AllHosts() implements HostScope {
    @Override
    public CompletableFuture<Catalogue> select(Catalogue all, String site) {
      return completedFuture(all);
    }
  }
}
