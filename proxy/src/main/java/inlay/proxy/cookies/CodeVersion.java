package inlay.proxy.cookies;

import inlay.proxy.cache.CacheEntry;
import inlay.proxy.http.Headers;
import org.jspecify.annotations.Nullable;

/**
 * Which WordPress rendered a page, from the plugin's header {@code Inlay-Code: SITE.VERSION/PATH}.
 * Evidence from the plugin counts only for pages that have it.
 *
 * @param site tells apart the sites of a network, and installations that share an origin
 * @param version changes with the site's code, and with settings that may name a cookie
 * @param path where the plugin answers
 * @param renderedAt in epoch milliseconds
 */
public record CodeVersion(String site, String version, String path, long renderedAt) {
  private static final int ID_LENGTH = 8;
  private static final int PATH_START = 2 * ID_LENGTH + 1;

  public static @Nullable CodeVersion of(CacheEntry page) {
    return of(page.response().headers(), page.freshness().fetchedAt());
  }

  /** Null if the plugin did not vouch for this response. */
  public static @Nullable CodeVersion of(Headers response, long renderedAt) {
    String value = response.get("Inlay-Code");
    if (value == null || !value.startsWith("/", PATH_START) || value.indexOf(' ') >= 0) {
      return null;
    }
    return new CodeVersion(
        value.substring(0, ID_LENGTH),
        value.substring(ID_LENGTH + 1, PATH_START),
        value.substring(PATH_START),
        renderedAt);
  }
}
