package inlay.proxy.cdn;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;

/** Tags that any thread adds and a round takes. Past the backlog's limit they become the site's. */
final class TagSet {
  private Set<String> names = new LinkedHashSet<>();

  synchronized void add(Collection<String> more, CdnTags tags) {
    names.addAll(more);
    if (names.size() > CdnBacklog.MAX_TAGS) {
      names.removeIf(name -> !CdnTags.isSiteWide(name));
      names.add(tags.site());
    }
  }

  synchronized Set<String> take() {
    Set<String> taken = names;
    names = new LinkedHashSet<>();
    return taken;
  }
}
