package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import java.util.List;

/**
 * All that tells two requests apart before the origin has named anything in Vary. A fetch that may
 * be stored is built from this, so it tells the origin nothing else about its reader.
 *
 * @param url as the reader spelled it, without tracking parameters
 * @param headers the reader's header lines that are keyed, as the origin will get them
 * @param keyedBy the names of the headers that the settings key by, whether or not they were sent
 */
public record CacheKey(String scheme, Url url, Device device, Headers headers, List<String> keyedBy)
    implements Decision {

  /** Whether two keys of one URL are the same. */
  public boolean sameVariant(CacheKey other) {
    return device == other.device && scheme.equals(other.scheme) && headers.equals(other.headers);
  }

  /** Scheme and host. */
  public String site() {
    return scheme + "://" + url.host();
  }

  /** Unambiguous, since no part can hold a line break. */
  public String id() {
    return site() + url.target() + "\n" + device.name() + "\n" + headers;
  }

  /** The path and query in the form that purges match. */
  public String purgeTarget() {
    return Targets.fold(url.target());
  }
}
