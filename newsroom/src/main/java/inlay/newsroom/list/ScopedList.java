package inlay.newsroom.list;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.newsroom.story.Catalogue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;

/** Renders any list from only those stories that its {@link HostScope} selects. */
public final class ScopedList implements Source {
  private final HostScope scope;
  private final Catalogue all;
  private final Function<Catalogue, Source> list;
  private final Source unscoped;

  public ScopedList(HostScope scope, Catalogue all, Function<Catalogue, Source> list) {
    this.scope = scope;
    this.all = all;
    this.list = list;
    this.unscoped = list.apply(all);
  }

  @Override
  public List<String> params() {
    return unscoped.params();
  }

  @Override
  public Duration slot(Map<String, String> params) {
    return unscoped.slot(params);
  }

  @Override
  public boolean perSite() {
    return scope instanceof HostScope.PageHost;
  }

  @Override
  public CompletableFuture<String> mode(RenderRequest order) {
    return scope.select(all, order.site()).thenCompose(stories -> list.apply(stories).mode(order));
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    return scope
        .select(all, order.site())
        .thenCompose(
            stories ->
                list.apply(stories).render(order, mode).thenApply(made -> tagged(made, stories)));
  }

  private static Rendered tagged(Rendered made, Catalogue stories) {
    return Rendered.tagged(
        made.html(),
        Stream.concat(made.subject().tags().stream(), stories.scopeTags().stream()).toList());
  }
}
