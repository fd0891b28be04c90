package inlay.blocks.store;

import java.util.List;

/**
 * The URL and tags by which purges match a page or fragment.
 *
 * @param host in lower case and without a port; empty for a fragment that has no URL
 * @param target path and query as they are keyed; empty for a fragment that has no URL
 */
public record PurgeSubject(String host, String target, List<String> tags) {
  public static PurgeSubject tagged(List<String> tags) {
    return new PurgeSubject("", "", tags);
  }
}
