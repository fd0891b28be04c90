package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.ContentDecoder;
import inlay.proxy.policy.Reason;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Resolves {@code esi:include}. An include is a request like any other for the same reader and
 * host, so it is keyed, stored, bypassed and purged as a page is, and one that cannot be stored is
 * shared with nobody. One that fails leaves a gap.
 */
final class IncludeResolver {
  private static final Logger LOG = LoggerFactory.getLogger(IncludeResolver.class);
  private static final int MAX_DEPTH = 5;
  private static final int MAX_PER_PAGE = 256;
  private static final long TIMEOUT_SECONDS = 10;

  /** Fills the placeholders of an included template. */
  interface Nested {
    CompletableFuture<Assembly> fill(
        Template template, RenderContext context, Request source, int depth);
  }

  /** Looks a request up in the cache, and fetches it on a miss. */
  interface Finder {
    CompletableFuture<PageSource> find(Request request, long now);
  }

  private final Finder finder;
  private final PassThrough passThrough;
  private final Relay relay;
  private final Nested nested;

  IncludeResolver(Finder finder, PassThrough passThrough, Relay relay, Nested nested) {
    this.finder = finder;
    this.passThrough = passThrough;
    this.relay = relay;
    this.nested = nested;
  }

  CompletableFuture<List<Piece>> resolve(
      BlockRef include, RenderContext context, Request source, int depth) {
    Map<String, String> attributes = include.params();
    return fetch(attributes.get("src"), context, source, depth)
        .exceptionallyCompose(
            failure -> {
              context.noteFailedInclude();
              return attributes.containsKey("alt")
                  ? fetch(attributes.get("alt"), context, source, depth)
                  : failedFuture(failure);
            })
        .exceptionally(
            failure -> {
              if (!"continue".equals(attributes.get("onerror"))) {
                context.markPrivate();
                LOG.debug("Left out {}: {}", include.key(), failure.toString());
              }
              return List.of();
            });
  }

  private CompletableFuture<List<Piece>> fetch(
      @Nullable String link, RenderContext context, Request source, int depth) {
    Url base = source.head().url();
    Optional<Url> url =
        Optional.ofNullable(link)
            .filter(given -> !given.isEmpty())
            .flatMap(base::resolve)
            .filter(to -> to.hostWithoutPort().equals(base.hostWithoutPort()));
    if (url.isEmpty() || depth >= MAX_DEPTH || context.countInclude() > MAX_PER_PAGE) {
      return failedFuture(
          new IllegalArgumentException("another host, or past the limit of depth or count"));
    }
    HttpHeaders headers = source.head().headers().copy();
    for (String name :
        List.of(
            "Accept-Encoding",
            "Content-Length",
            "Content-Type",
            "Range",
            "If-Range",
            "If-Match",
            "If-None-Match",
            "If-Modified-Since",
            "If-Unmodified-Since")) {
      headers.remove(name);
    }
    Request request =
        source.with(
            RequestHead.get(base.withTarget(url.get().target()), headers, source.head().client()),
            null);
    return completedFuture(request)
        .thenComposeAsync(
            same ->
                context.isPreview()
                    ? passThrough.bypass(request, Reason.PREVIEW)
                    : finder.find(request, context.now()),
            request::onLoop)
        .thenCompose(found -> template(request, found, context))
        .thenCompose(template -> nested.fill(template, context, request, depth + 1))
        .thenApply(Assembly::pieces)
        .orTimeout(TIMEOUT_SECONDS, SECONDS);
  }

  private CompletableFuture<Template> template(
      Request request, PageSource found, RenderContext context) {
    if (found instanceof PageSource.Cached cached
        && isSuccess(cached.entry().response().status())) {
      context.notePage(cached);
      context.include(cached.entry());
      return completedFuture(cached.entry().response().template());
    }
    if (found instanceof PageSource.Relayed relayed) {
      if (isSuccess(relayed.response().status())
          && ContentDecoder.canDecode(relayed.response().headers())) {
        context.markPrivate();
        return relay.readTemplate(request, relayed.response(), Duration.ofSeconds(TIMEOUT_SECONDS));
      }
      relayed.response().body().cancel();
    }
    return failedFuture(new IllegalStateException("the origin gave no fragment"));
  }

  private static boolean isSuccess(int status) {
    return status == 200 || status == 203 || status == 204;
  }
}
