package inlay.proxy.site;

import inlay.blocks.fragment.Source;
import inlay.proxy.admin.Route;
import inlay.proxy.config.Section;
import inlay.proxy.http.ResponseObserver;
import inlay.proxy.origin.InternalClient;
import inlay.proxy.policy.CachePolicy;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;

/**
 * An optional part of a site, such as the newsroom. Features are found with {@link ServiceLoader},
 * and nothing in this module knows any by name.
 */
public interface Feature {
  /** The top-level keys of the settings that it reads. */
  List<String> keys();

  /** The values of a block's {@code source} that it renders. */
  List<String> blockSources();

  /** Checks its settings. {@code blocks} has the section of each of its blocks, by name. */
  Configured read(Section root, Map<String, Section> blocks);

  /** A feature under one reading of the settings. */
  interface Configured {
    /** Where the site's days begin and end. */
    ZoneId zone();

    /** HTML for the top of every page's head, or nothing. */
    String headSnippet();

    /** HTML in ASCII for only those pages that have speculation rules, or nothing. */
    String speculationSnippet();

    /** All that decides how one of its blocks comes out, beyond the block's own settings. */
    String definitionOf(String block);

    /** Called at the start and at each reload. {@code host} is the first one in the settings. */
    Additions install(
        SiteState site, CachePolicy policy, InternalClient client, Optional<String> host);
  }

  /** What a feature keeps across reloads; see {@link SiteState#featureState}. */
  interface State extends AutoCloseable {
    /** Called a few times a second, from one thread. */
    void tick(long now);

    /** Called once readers' connections have drained, while the stores still work. */
    @Override
    void close();
  }

  /**
   * What a feature adds to a site.
   *
   * @param sources by block name
   * @param publicRoutes on the readers' port, under {@code /_inlay/}
   * @param observers of responses on the readers' port
   */
  record Additions(
      Map<String, Source> sources,
      List<Route> adminRoutes,
      List<Route> publicRoutes,
      List<ResponseObserver> observers) {}
}
