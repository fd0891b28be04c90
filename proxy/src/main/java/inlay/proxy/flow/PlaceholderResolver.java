package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Template;
import inlay.proxy.http.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Resolves a template's placeholders concurrently. When all are in memory, it waits for nothing.
 */
final class PlaceholderResolver {
  private final Map<String, Block> blocks;
  private final IncludeResolver includes;

  PlaceholderResolver(
      Map<String, Block> blocks,
      IncludeResolver.Finder finder,
      PassThrough passThrough,
      Relay relay) {
    this.blocks = blocks;
    this.includes = new IncludeResolver(finder, passThrough, relay, this::fill);
  }

  CompletableFuture<Assembly> fill(Template template, RenderContext context) {
    return fill(template, context, context.request(), 0);
  }

  /**
   * {@code source} is the request that fetched the template; {@code depth} is 0 for the page and 1
   * for its includes.
   */
  private CompletableFuture<Assembly> fill(
      Template template, RenderContext context, Request source, int depth) {
    List<Placeholder> placeholders = template.placeholders();
    // Any thread may set an element: the list never grows past this size, and each has one writer.
    List<List<Piece>> fillings = new ArrayList<>(placeholders.size());
    List<CompletableFuture<?>> pending = new ArrayList<>(0);
    for (int i = 0; i < placeholders.size(); i++) {
      Placeholder placeholder = placeholders.get(i);
      Piece own = context.ownValue(placeholder);
      if (own != null) {
        fillings.add(List.of(own));
        continue;
      }
      Block block = blocks.get(placeholder.ref().name());
      Fragment ready =
          block == null || context.isPreview()
              ? null
              : block.ready(placeholder.ref(), context.now());
      fillings.add(
          (ready == null ? Fragment.NONE : ready).filling(placeholder, template.charset()));
      int index = i;
      if (placeholder.isInclude()) {
        pending.add(
            includes
                .resolve(placeholder.ref(), context, source, depth)
                .thenAccept(pieces -> fillings.set(index, pieces)));
      } else if (block != null && ready == null) {
        CompletableFuture<Fragment> pendingFragment =
            context.isPreview()
                ? block.preview(placeholder.ref())
                : block.resolve(placeholder.ref());
        pending.add(
            pendingFragment.thenAccept(
                fragment -> {
                  context.noteFragment(block, placeholder.ref(), fragment);
                  fillings.set(index, fragment.filling(placeholder, template.charset()));
                }));
      } else if (block != null && ready != null) {
        context.noteFragment(block, placeholder.ref(), ready);
      }
    }
    if (pending.isEmpty()) {
      return completedFuture(Assembly.of(template, fillings));
    }
    return CompletableFuture.allOf(pending.toArray(CompletableFuture<?>[]::new))
        .thenApply(all -> Assembly.of(template, fillings));
  }
}
