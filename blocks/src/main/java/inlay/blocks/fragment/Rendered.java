package inlay.blocks.fragment;

import inlay.blocks.store.PurgeSubject;
import java.util.List;

/** A block's HTML, and the URL and tags that purge it, besides the tag {@code block:NAME}. */
public record Rendered(String html, PurgeSubject subject) {
  public static Rendered tagged(String html, List<String> tags) {
    return new Rendered(html, PurgeSubject.tagged(tags));
  }
}
