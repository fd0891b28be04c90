package inlay.proxy.sources;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Charsets;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Selector;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.config.Section;
import inlay.proxy.config.Units;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.ResponseHeaders;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Renders a block by asking the origin for a fragment, or for a page to cut the fragment out of.
 */
public record OriginSource(Definition definition, InternalClient internalClient, CachePolicy policy)
    implements Source {
  /** The block's settings. */
  public record Definition(
      String path, Optional<Selector> extract, List<String> params, Duration slot) {}

  public static Definition read(Section block, List<String> params) {
    String path =
        block.required(
            "path",
            Units.matching("/[^\\s#]*", "a path on the origin, such as /fragments/weather"),
            "/fragments/weather");
    return new Definition(
        path,
        block.optional("extract", Selector::new),
        params,
        block.duration("slot", "10m", "1s", "1d"));
  }

  @Override
  public List<String> params() {
    return definition.params();
  }

  @Override
  public Duration slot(Map<String, String> params) {
    return definition.slot();
  }

  @Override
  public boolean perSite() {
    return true;
  }

  @Override
  public CompletableFuture<Rendered> render(RenderRequest request, String mode) {
    String[] site = request.site().split("://", 2);
    String query =
        request.params().isEmpty()
            ? ""
            : (definition.path().contains("?") ? "&" : "?") + BlockRef.query(request.params());
    var url =
        new Url(
            site[0],
            site[1],
            policy.targets().withoutTracking(Url.toAscii(definition.path() + query, UTF_8)));
    return internalClient
        .getNeutral(url, policy.settings().maxSize())
        .thenApply(
            response -> {
              var subject =
                  new PurgeSubject(
                      url.hostWithoutPort(),
                      policy.targets().normalized(url.target()),
                      ResponseHeaders.tags(response.headers()));
              return new Rendered(html(response), subject);
            });
  }

  private String html(InternalClient.BufferedResponse response) {
    Headers headers = response.headers();
    if (response.status() != 200 && response.status() != 204) {
      throw invalid("answered " + response.status());
    }
    if (!ResponseHeaders.isShareable(response.status(), headers, 0)) {
      throw invalid("set a cookie, or is private or no-store");
    }
    if (headers.has("Content-Type")
        && !MediaType.of(headers).isHtml()
        && response.body().length > 0) {
      throw invalid("is not text/html");
    }
    String html = Charsets.decode(headers.text("Content-Type"), response.body());
    boolean page = Markup.find(html, "<html", 0) >= 0;
    if (page && Markup.find(html, "</html", 0) < 0) {
      throw invalid("is a page that was cut short");
    }
    if (definition.extract().isEmpty()
        && page
        && html.stripLeading().matches("(?is)<(!doctype|html).*")) {
      throw invalid("is a whole page; give extract to cut the block out of it");
    }
    if (definition.extract().isEmpty()) {
      return html;
    }
    Selector selector = definition.extract().get();
    return selector
        .extract(html)
        .orElseThrow(() -> invalid("has nothing that matches " + selector));
  }

  private IllegalStateException invalid(String problem) {
    return new IllegalStateException(definition.path() + " " + problem);
  }
}
