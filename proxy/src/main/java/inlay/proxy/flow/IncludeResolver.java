package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import inlay.proxy.http.Content;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Reason;
import io.netty.handler.codec.http.HttpHeaders;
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

  /** Fills an included template in its turn. */
  interface Nested {
    CompletableFuture<Assembly> fill(
        Template template, RenderContext filling, Request source, int depth);
  }

  private final Lookup lookup;
  private final PassThrough passes;
  private final Relay relay;
  private final Nested nested;

  IncludeResolver(Lookup lookup, PassThrough passes, Relay relay, Nested nested) {
    this.lookup = lookup;
    this.passes = passes;
    this.relay = relay;
    this.nested = nested;
  }

  CompletableFuture<List<Piece>> resolve(
      BlockRef include, RenderContext filling, Request source, int depth) {
    Map<String, String> attributes = include.params();
    return fetch(attributes.get("src"), filling, source, depth)
        .exceptionallyCompose(
            failure ->
                attributes.containsKey("alt")
                    ? fetch(attributes.get("alt"), filling, source, depth)
                    : failedFuture(failure))
        .exceptionally(
            failure -> {
              if (!"continue".equals(attributes.get("onerror"))) {
                filling.setUnshareable();
                LOG.debug("Left out {}: {}", include.key(), failure.toString());
              }
              return List.of();
            });
  }

  private CompletableFuture<List<Piece>> fetch(
      @Nullable String link, RenderContext filling, Request source, int depth) {
    Optional<Url> url =
        Optional.ofNullable(link)
            .filter(given -> !given.isEmpty())
            .flatMap(
                given -> new Url(source.host(), source.target()).resolve(source.scheme(), given))
            .map(Url.Absolute::url)
            .filter(to -> to.hostWithoutPort().equals(Url.withoutPort(source.host())));
    if (url.isEmpty() || depth >= MAX_DEPTH || filling.countInclude() > MAX_PER_PAGE) {
      return failedFuture(
          new IllegalArgumentException("another host, or past the limit of depth or count"));
    }
    HttpHeaders headers = source.headers().copy();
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
    Request request = source.sibling(url.get().target(), headers);
    return completedFuture(request)
        .thenComposeAsync(
            same ->
                filling.isPreview()
                    ? passes.pass(request, Reason.PREVIEW)
                    : lookup.find(request, filling.now()),
            request::onLoop)
        .thenCompose(found -> template(request, found, filling))
        .thenCompose(template -> nested.fill(template, filling, request, depth + 1))
        .thenApply(assembly -> assembly.pieces().stream().map(Piece::deflated).toList())
        .orTimeout(TIMEOUT_SECONDS, SECONDS);
  }

  private CompletableFuture<Template> template(
      Request request, PageSource found, RenderContext filling) {
    if (found instanceof PageSource.Cached cached && isSuccess(cached.page().copy().status())) {
      return completedFuture(cached.page().copy().template());
    }
    if (found instanceof PageSource.Relayed relayed) {
      if (isSuccess(relayed.response().status())
          && ContentCodings.canDecode(relayed.response().headers())) {
        filling.setUnshareable();
        return relay.read(request, relayed.response(), true).thenApply(IncludeResolver::template);
      }
      relayed.response().body().cancel();
    }
    return failedFuture(new IllegalStateException("the origin gave no fragment"));
  }

  private static Template template(Relay.Opened opened) {
    if (opened.template() != null) {
      return opened.template();
    }
    if (opened.content() instanceof Content.Whole whole
        && !opened.headers().has("Content-Encoding")) {
      return Template.of(Piece.verbatim(whole.body().toBytes()));
    }
    opened.content().discard();
    throw new IllegalStateException("the fragment is over pages.max-size");
  }

  private static boolean isSuccess(int status) {
    return status == 200 || status == 203 || status == 204;
  }
}
