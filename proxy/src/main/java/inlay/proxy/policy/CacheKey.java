package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import java.util.List;

/**
 * All that tells two requests apart before the origin has named anything in Vary. A fetch that may
 * be stored is built from this, so that its reader cannot shape the page in any other way.
 *
 * @param url as the reader spelled it, without the parameters that leave the key
 * @param headers the reader's header lines that are keyed, as the origin will get them
 * @param keyedBy the names of the headers that the settings key by, whether or not they were sent
 */
public record CacheKey(Url url, Device device, Headers headers, List<String> keyedBy)
    implements Decision {

  /** Whether two keys of one URL are the same. */
  public boolean sameVariant(CacheKey other) {
    return device == other.device && headers.equals(other.headers);
  }

  /** Unambiguous, since no part can hold a line break. */
  public String id() {
    return url + "\n" + device.name() + "\n" + headers;
  }

  /** The path and query in the form that purges match. */
  public String purgeTarget() {
    return Targets.fold(url.target());
  }

  public CacheKey withHeaders(Headers others) {
    return new CacheKey(url, device, others, keyedBy);
  }

  public CacheKey forAnyDevice() {
    return new CacheKey(url, Device.ANY, headers, keyedBy);
  }

  /** The key of the same page for one group of signed-in readers. */
  public CacheKey forGroup(String group) {
    return withHeaders(headers.plus(MemberHeaders.GROUP, group));
  }

  /** Whether only a member's own request can fetch this key's page. */
  public boolean isForMembers() {
    return headers.has(MemberHeaders.GROUP);
  }
}
