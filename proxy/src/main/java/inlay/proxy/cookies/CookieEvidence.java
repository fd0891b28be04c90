package inlay.proxy.cookies;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.blocks.store.FairShares;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Cookie;
import inlay.proxy.policy.Targets;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that a node has learnt about cookies that are on no list. It outlives reloads. */
public final class CookieEvidence {
  private static final int MAX_HOSTS = 1_000;
  private static final int MAX_URLS = 10_000;
  private static final int MAX_NAMES = 4_000;

  final CodeSearch search = new CodeSearch();
  final SharedCookies shared;

  /**
   * The names of cookies that the origin has set, as PHP reads them. Code may compute a name, which
   * no search would then find. The plugin keeps the same record, for other nodes and for after a
   * restart.
   */
  private final Cache<String, Boolean> setByOrigin =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_NAMES).build();

  private final Cache<String, CodeVersion> latestByHost =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_HOSTS).build();

  /**
   * Hashes of paths where {@link #expectedFor} expected the plugin, but it did not render the page.
   */
  private final Cache<Integer, Boolean> withoutPlugin =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_URLS).build();

  public CookieEvidence(InstantSource clock) {
    shared = new SharedCookies(clock);
  }

  /** Only the tables that readers can fill are shared with the node's other sites. */
  public void share(FairShares.Member shares) {
    search.share(shares);
    shared.share(shares);
    shares.share("paths without the plugin", List.of(withoutPlugin));
  }

  /** Learns from a response that the origin has just sent. */
  public void note(Url url, Headers response, long now) {
    Cookie.setBy(response).stream()
        .filter(CodeSearch::isSearchable)
        .forEach(name -> setByOrigin.put(Targets.asPhpReads(name), true));
    CodeVersion code = CodeVersion.of(response, now);
    if (code != null) {
      latestByHost.put(url.host(), code);
      withoutPlugin.invalidate(pathHash(url));
      search.note(url, code);
    }
  }

  /** Stops {@link #expectedFor} from guessing wrong about this URL again. */
  public void noteWrongGuess(Url url) {
    withoutPlugin.put(pathHash(url), true);
  }

  boolean isSetByOrigin(String nameAsPhpReads) {
    return setByOrigin.getIfPresent(nameAsPhpReads) != null;
  }

  /** A guess at what will render a page that is not stored. The response has to confirm it. */
  @Nullable CodeVersion expectedFor(Url url) {
    return withoutPlugin.getIfPresent(pathHash(url)) == null
        ? latestByHost.getIfPresent(url.host())
        : null;
  }

  private static int pathHash(Url url) {
    return 31 * url.host().hashCode() + url.path().hashCode();
  }

  /** Starts the next search, if one is due. */
  public void tick(PluginClient plugin, long now) {
    search.tick(plugin, now);
  }
}
