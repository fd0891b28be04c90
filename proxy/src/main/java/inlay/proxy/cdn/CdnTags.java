package inlay.proxy.cdn;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Digest;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.Target;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Names pages to a CDN. Every kind of purge becomes a purge of tags there, since all CDNs have
 * those, and a tag covers each scheme, query and variant of a page.
 *
 * <p>If a purge matches a page in Inlay, the two have a tag in common. The reverse need not hold.
 * Tags are hashed with the site's identity, so they are short, safe in any header, and apart from
 * those of another site in the same zone.
 */
public final class CdnTags {
  static final int LENGTH = 8;

  /** Starts the tag of a whole site. No other tag has a hyphen. */
  private static final String SITE_WIDE = "all-";

  /** How many directories of a path have a tag. A longer prefix is cut to this depth. */
  private static final int DEPTH = 3;

  private static final String ANY_HOST = "";

  private final String identity;
  private final String site;
  private final String overflow;

  /** {@code identity} is the same on all of a site's nodes. */
  public CdnTags(String identity) {
    this.identity = identity;
    this.site = SITE_WIDE + hash("site", "", "");
    this.overflow = hash("overflow", "", "");
  }

  /** The tag that every page of the site has. */
  String site() {
    return site;
  }

  static boolean isSiteWide(String tag) {
    return tag.startsWith(SITE_WIDE);
  }

  /** A tag that no page has. */
  String unused() {
    return hash("unused", "", "");
  }

  /** The tag of the pages that show a block with these parameters. */
  String of(BlockRef block) {
    return hash("block", "", block.key());
  }

  /** The tags for a page, an include or a fragment. */
  List<String> of(PurgeSubject subject) {
    List<String> tags = new ArrayList<>();
    String target = subject.target();
    for (String host : target.isEmpty() ? List.<String>of() : List.of(subject.host(), ANY_HOST)) {
      tags.add(hash("url", host, target));
      tags.add(hash("url", host, withoutQuery(target)));
      directories(target).forEach(directory -> tags.add(ofDirectory(host, directory)));
    }
    subject.tags().forEach(name -> tags.add(hash("tag", "", name)));
    return tags;
  }

  /**
   * What a response carries. If its tags are too many, one that every purge names takes their
   * place.
   */
  List<String> forResponse(Collection<String> tags, int most) {
    List<String> all = Stream.concat(Stream.of(site), tags.stream()).distinct().toList();
    return all.size() <= most ? all : List.of(site, overflow);
  }

  /** What to purge at the CDN. */
  Set<String> forPurge(Purge purge) {
    Set<String> tags = new LinkedHashSet<>();
    purge.targets().forEach(target -> tags.add(of(target)));
    tags.add(overflow);
    return tags.contains(site) ? Set.of(site) : tags;
  }

  /** What to purge at the CDN after a push. */
  List<String> forPush(BlockRef block) {
    return List.of(of(block), overflow);
  }

  /** What to purge at the CDN after a POST or the like. */
  List<String> forInvalidation(Target.ExactUrl url) {
    return List.of(of(url), overflow);
  }

  private String of(Target target) {
    if (target instanceof Target.Tag tag) {
      return hash("tag", "", tag.name());
    } else if (target instanceof Target.ExactUrl url) {
      return hash("url", url.host(), url.path());
    } else if (target instanceof Target.Prefix prefix) {
      return ofPrefix(prefix.host(), prefix.path());
    } else if (target instanceof Target.Pattern pattern) {
      return ofPrefix(pattern.host(), pattern.literalPrefix());
    } else if (target instanceof Target.Host host) {
      return ofDirectory(host.name(), "/");
    }
    return site;
  }

  private String ofPrefix(String host, String prefix) {
    if (prefix.contains("?")) {
      return hash("url", host, withoutQuery(prefix));
    }
    List<String> directories = directories(prefix);
    return ofDirectory(host, directories.get(directories.size() - 1));
  }

  private String ofDirectory(String host, String directory) {
    return host.equals(ANY_HOST) && directory.equals("/") ? site : hash("under", host, directory);
  }

  /** For {@code /a/b/c}: {@code /}, {@code /a/} and {@code /a/b/}. */
  private static List<String> directories(String target) {
    String path = withoutQuery(target);
    List<String> directories = new ArrayList<>(List.of("/"));
    for (int slash = path.indexOf('/', 1);
        slash > 0 && directories.size() <= DEPTH;
        slash = path.indexOf('/', slash + 1)) {
      directories.add(path.substring(0, slash + 1));
    }
    return directories;
  }

  private static String withoutQuery(String target) {
    return target.split("\\?", 2)[0];
  }

  /** Lower case, since Cloudflare ignores case. A collision only purges a page needlessly. */
  private String hash(String kind, String host, String name) {
    byte[] digest = Digest.of(String.join("\n", identity, kind, host, name).getBytes(UTF_8));
    String digits =
        Long.toUnsignedString(
            ByteBuffer.wrap(digest).getLong() | Long.MIN_VALUE, Character.MAX_RADIX);
    return digits.substring(digits.length() - LENGTH);
  }
}
