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
public final class OriginSource implements Source {
  /** The block's settings. */
  public record Definition(
      String path, Optional<Selector> extract, List<String> params, Duration slot) {}

  private final Definition definition;
  private final InternalClient internalClient;
  private final CachePolicy policy;

  public OriginSource(Definition definition, InternalClient internalClient, CachePolicy policy) {
    this.definition = definition;
    this.internalClient = internalClient;
    this.policy = policy;
  }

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
  public CompletableFuture<Rendered> render(RenderRequest order, String mode) {
    String[] site = order.site().split("://", 2);
    String query =
        order.params().isEmpty()
            ? ""
            : (definition.path().contains("?") ? "&" : "?") + BlockRef.query(order.params());
    var url =
        new Url(
            site[0],
            site[1],
            policy.targets().withoutTracking(Url.toAscii(definition.path() + query, UTF_8)));
    return internalClient
        .getNeutral(url, policy.settings().maxSize())
        .thenApply(
            answer -> {
              var subject =
                  new PurgeSubject(
                      url.hostWithoutPort(),
                      policy.targets().keyed(url.target()),
                      ResponseHeaders.tags(answer.headers()));
              return new Rendered(html(answer), subject);
            });
  }

  private String html(InternalClient.BufferedResponse answer) {
    Headers headers = answer.headers();
    if (answer.status() != 200 && answer.status() != 204) {
      throw new IllegalStateException(definition.path() + " answered " + answer.status());
    }
    if (!ResponseHeaders.isShareable(answer.status(), headers, 0)) {
      throw new IllegalStateException(
          definition.path() + " set a cookie, or is private or no-store");
    }
    if (headers.has("Content-Type")
        && !MediaType.of(headers).isHtml()
        && answer.body().length > 0) {
      throw new IllegalStateException(definition.path() + " is not text/html");
    }
    String html = Charsets.decode(headers.text("Content-Type"), answer.body());
    boolean page = Markup.find(html, "<html", 0) >= 0;
    if (page && Markup.find(html, "</html", 0) < 0) {
      throw new IllegalStateException(definition.path() + " is a page that was cut short");
    }
    if (definition.extract().isEmpty()
        && page
        && html.stripLeading().matches("(?is)<(!doctype|html).*")) {
      throw new IllegalStateException(
          definition.path() + " is a whole page; give extract to cut the block out of it");
    }
    return definition.extract().isEmpty()
        ? html
        : definition
            .extract()
            .get()
            .extract(html)
            .orElseThrow(
                () ->
                    new IllegalStateException(
                        "nothing in "
                            + definition.path()
                            + " matches "
                            + definition.extract().get()));
  }
}
