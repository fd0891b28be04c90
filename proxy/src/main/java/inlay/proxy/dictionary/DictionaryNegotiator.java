package inlay.proxy.dictionary;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.dictionary.Dictionaries;
import inlay.blocks.dictionary.DictionaryStore;
import inlay.blocks.page.SiteDictionary;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.DictionaryHeaders;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides for a response from a stored page which dictionary it uses, and which it offers. */
public final class DictionaryNegotiator {
  /** Either may be absent. */
  public record Choice(@Nullable SiteDictionary used, @Nullable SiteDictionary offered) {
    public static final Choice NONE = new Choice(null, null);
  }

  private final DictionaryStore store;
  private final DictionaryUpdater updater;
  private final boolean forBrowsers;

  /** Without {@code forBrowsers}, dictionaries serve only the pages in Redis or on disk. */
  public DictionaryNegotiator(
      DictionaryStore store, DictionaryUpdater updater, boolean forBrowsers) {
    this.store = store;
    this.updater = updater;
    this.forBrowsers = forBrowsers;
  }

  public Choice choose(RequestHead request, CacheEntry page, long now) {
    if (!page.isCompressedHtml()) {
      return Choice.NONE;
    }
    updater.pageWasRead();
    Dictionaries known = store.known();
    if (known.isEmpty() || !mayUse(request)) {
      return Choice.NONE;
    }
    String available = DictionaryHeaders.available(request);
    SiteDictionary used = available == null ? null : known.namedBy(available);
    SiteDictionary onOffer = page.mayOfferDictionary() ? onOffer(known, request, now) : null;
    return new Choice(used, Objects.equals(onOffer, used) ? null : onOffer);
  }

  /** The dictionary that the request's client may download, as the store has it now. */
  CompletableFuture<Optional<SiteDictionary>> find(RequestHead request, String id, long now) {
    Function<Dictionaries, Optional<SiteDictionary>> find =
        known ->
            Optional.ofNullable(onOffer(known, request, now))
                .filter(dictionary -> mayUse(request) && dictionary.id().equals(id));
    Optional<SiteDictionary> found = find.apply(store.known());
    // The page that offered it may have come from another node.
    return found.isPresent() ? completedFuture(found) : store.refresh().thenApply(find);
  }

  private boolean mayUse(RequestHead request) {
    return forBrowsers && DictionaryHeaders.isSecure(request);
  }

  private static @Nullable SiteDictionary onOffer(
      Dictionaries known, RequestHead request, long now) {
    return known.host().equals(request.url().hostWithoutPort()) ? known.onOffer(now) : null;
  }
}
