package inlay.proxy.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.assemble.Coding;
import inlay.blocks.page.Template;
import inlay.proxy.http.Fields;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringTokenizer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the origin's header fields into those that readers, and caches nearer to them, get. */
public final class Outgoing {
  private static final String[] TAG_FIELDS = {
    "Surrogate-Key", "xkey", "Cache-Tags", "X-Cache-Tags", "Purge-Cache-Tags", "X-Magento-Tags"
  };
  private static final String[] LIFETIME_FIELDS = {
    "Expires", "CDN-Cache-Control", "Cloudflare-CDN-Cache-Control"
  };

  /** Fields about the origin's exact bytes, which Inlay's own bytes may not match. */
  private static final String[] BYTE_FIELDS = {
    "Content-MD5", "Content-Digest", "Repr-Digest", "Digest"
  };

  private static final Set<String> IN_NOT_MODIFIED =
      Set.of(
          "cache-control",
          "cdn-cache-control",
          "content-location",
          "date",
          "expires",
          "last-modified",
          "vary");

  private Outgoing() {}

  public static List<String> tags(Fields origin) {
    Set<String> tags = new LinkedHashSet<>();
    for (String field : TAG_FIELDS) {
      // Fields arrive as bytes, while a purge names its tags in UTF-8.
      String text = new String(origin.text(field).getBytes(ISO_8859_1), UTF_8);
      for (var names = new StringTokenizer(text, ", \t"); names.hasMoreTokens(); ) {
        tags.add(names.nextToken().intern());
      }
    }
    return List.copyOf(tags);
  }

  public static Fields withoutTags(Fields origin) {
    return origin.without(TAG_FIELDS);
  }

  public static boolean asksForEsi(Fields origin) {
    return origin.has("Surrogate-Control")
        && Directives.surrogate(origin.text("Surrogate-Control"))
            .text("content")
            .toUpperCase(Locale.ROOT)
            .contains("ESI/1.0");
  }

  /** Whether a reply may be shown to other readers than the one that it was made for. */
  public static boolean isShareable(int status, Fields origin, long now) {
    return !origin.has("Set-Cookie") && Orders.read(status, origin, now).refusal() == null;
  }

  /** For a reply that is passed on and not stored. */
  public static Fields relayed(Fields origin, Reason reason) {
    Fields fields = forReaders(origin);
    // A CDN goes by Cache-Control and knows nothing of what made this reply one reader's own.
    boolean personal = reason.isPersonal() || reason == Reason.METHOD || reason == Reason.PRIVATE;
    MediaType type = MediaType.of(origin);
    return personal && (type.isHtml() || (reason != Reason.METHOD && !type.isAsset()))
        ? asPrivate(fields)
        : fields;
  }

  /** For a stored page; its ETag and Age are added to each reply. */
  public static Fields stored(Fields origin, PageKey key, Freshness freshness, Template template) {
    Fields fields = forReaders(origin).without("Age", "ETag");
    MediaType type = MediaType.of(origin);
    if (template.isLive()) {
      fields = assembled(fields);
    } else if (!freshness.byOrigin() && !type.isAsset()) {
      // A WordPress feed keeps its date when a story is trashed.
      fields = fields.without("Last-Modified");
      fields =
          hasBrowserLifetime(fields) ? fields : fields.with("Cache-Control", revalidated(fields));
    }
    Set<String> vary = new LinkedHashSet<>();
    if (template.isDeflated()) {
      fields = fields.without(BYTE_FIELDS);
      vary.add("Accept-Encoding");
    }
    if (!Policy.isStatic(key.url().path())
        && (type.isPublishing() || key.headers().has("Accept"))) {
      vary.add("Accept");
      if (key.device() != Device.ANY) {
        vary.add("User-Agent");
      }
    }
    vary.addAll(key.keyedBy());
    key.headers()
        .forEach(
            (name, value) -> {
              if (dependsOn(name, value, key, origin)) {
                vary.add(name);
              }
            });
    return varying(fields, vary);
  }

  /**
   * Every browser sends Accept for an image and Origin for a font, and most replies ignore them.
   */
  private static boolean dependsOn(String keyedHeader, String value, PageKey key, Fields reply) {
    return switch (keyedHeader) {
      case "Origin" -> reply.text("Access-Control-Allow-Origin").equals(value);
      case "Accept" ->
          value.contains(reply.mediaType())
              && !key.url().path().endsWith(reply.mediaType().replace("image/", "."));
      default -> true;
    };
  }

  /** For a page whose blocks or includes change while the origin's validators do not. */
  public static Fields assembled(Fields fields) {
    return fields
        .without("ETag", "Last-Modified")
        .without(BYTE_FIELDS)
        .without(LIFETIME_FIELDS)
        .with("Cache-Control", revalidated(fields));
  }

  /** For a reply that Inlay has decoded, and may code anew. */
  public static Fields decoded(Fields fields) {
    if (!fields.has("Content-Encoding")) {
      return fields;
    }
    Fields plain = fields.without("Content-Encoding").without(BYTE_FIELDS);
    return plain.has("ETag") ? plain.with("ETag", Conditions.weak(plain.text("ETag"))) : plain;
  }

  public static Fields coded(Fields fields, Coding coding) {
    return coding == Coding.IDENTITY ? fields : fields.plus("Content-Encoding", coding.token());
  }

  public static Fields asPrivate(Fields fields) {
    Directives directives = Directives.parse(fields.text("Cache-Control"));
    return fields
        .without("CDN-Cache-Control", "Cloudflare-CDN-Cache-Control")
        .with("Cache-Control", directives.asPrivate());
  }

  public static Fields notModified(Fields fields) {
    return fields.keep(name -> IN_NOT_MODIFIED.contains(name.toLowerCase(Locale.ROOT)));
  }

  /** Adds to Vary the names that it lacks. */
  public static Fields varying(Fields fields, Collection<String> names) {
    List<String> present = fields.tokens("Vary");
    Stream<String> missing =
        names.stream().filter(name -> !present.contains(name.toLowerCase(Locale.ROOT)));
    String vary =
        Stream.concat(fields.all("Vary").stream(), missing).collect(Collectors.joining(", "));
    return vary.isEmpty() ? fields : fields.with("Vary", vary);
  }

  private static Fields forReaders(Fields origin) {
    return withoutTags(origin)
        .without("Surrogate-Control", "Inlay-Cache-Control", "X-Accel-Expires");
  }

  private static boolean hasBrowserLifetime(Fields fields) {
    Directives directives = Directives.parse(fields.text("Cache-Control"));
    return directives.has("max-age")
        || directives.has("no-store")
        || (fields.has("Expires") && !directives.has("no-cache"));
  }

  /** Fastly ignores no-cache, and would give the page its own default lifetime without max-age. */
  private static String revalidated(Fields fields) {
    Directives directives = Directives.parse(fields.text("Cache-Control"));
    return Stream.concat(
            Stream.of("private", "no-store", "no-transform").filter(directives::forbids),
            Stream.of("no-cache", "max-age=0"))
        .collect(Collectors.joining(", "));
  }
}
