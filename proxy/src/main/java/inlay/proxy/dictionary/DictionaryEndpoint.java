package inlay.proxy.dictionary;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.HitCounter;
import inlay.blocks.assemble.HotCopies;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.page.Piece;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.page.Template;
import inlay.proxy.admin.Json;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.policy.ContentCodings;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** {@code GET /_inlay/dictionary/ID}. Any other request goes to {@code others}. */
public final class DictionaryEndpoint implements RequestHandler {
  private static final String PATH = "/_inlay/dictionary/";

  /** Private, so that no shared cache hands a dictionary out after Inlay has withdrawn it. */
  private static final String CACHE_CONTROL =
      "private, immutable, max-age=" + DictionaryStore.LIFETIME.toSeconds();

  /** A dictionary as a body, which is compressed as a page is. */
  private record Download(SiteDictionary dictionary, Assembly text, HitCounter hits) {}

  private final DictionaryNegotiator negotiator;
  private final HotCopies copies;
  private final InstantSource clock;
  private final Executor workers;
  private final RequestHandler others;
  private @Nullable Download last;

  public DictionaryEndpoint(
      DictionaryNegotiator negotiator,
      HotCopies copies,
      InstantSource clock,
      Executor workers,
      RequestHandler others) {
    this.negotiator = negotiator;
    this.copies = copies;
    this.clock = clock;
    this.workers = workers;
    this.others = others;
  }

  /** The value of the Link header that offers a dictionary. */
  public static String link(SiteDictionary dictionary) {
    return "<" + PATH + dictionary.id() + ">; rel=\"compression-dictionary\"";
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    RequestHead head = request.head();
    if (!head.isRead() || !head.path().startsWith(PATH)) {
      return others.handle(request);
    }
    return negotiator
        .find(head, head.path().substring(PATH.length()), clock.millis())
        .thenApplyAsync(
            found ->
                found
                    .map(dictionary -> response(head, download(dictionary)))
                    .orElseGet(() -> Json.error(404, "no such dictionary is on offer")),
            workers);
  }

  private synchronized Download download(SiteDictionary dictionary) {
    if (last == null || !last.dictionary().equals(dictionary)) {
      Template text = Template.of(Piece.deflate(dictionary.text()));
      last = new Download(dictionary, Assembly.of(text, List.of()), new HitCounter());
    }
    return last;
  }

  private Response response(RequestHead request, Download download) {
    int accepted = ContentCodings.accepted(request);
    return Response.own(200, "application/octet-stream", new byte[0])
        .with("Cache-Control", CACHE_CONTROL)
        .with("Use-As-Dictionary", "match=\"/*\", match-dest=(\"document\")")
        .with("X-Robots-Tag", "noindex")
        .negotiated(copies.choose(download.text(), download.hits(), accepted, clock.millis()));
  }
}
