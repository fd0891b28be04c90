package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import java.util.regex.Pattern;

/** A response's type, in lower case and without parameters. */
public record MediaType(String name) {
  private static final Pattern XML =
      Pattern.compile("(text|application)/((rss|atom|rdf|xhtml|xslt)\\+)?x[ms]l");
  private static final Pattern COMPRESSIBLE =
      Pattern.compile("text/.*|.*(xml|json|javascript|wasm|ttf|otf|fontobject|icon|bmp)");

  public static MediaType of(Headers response) {
    return new MediaType(response.mediaType());
  }

  public boolean isHtml() {
    return name.equals("text/html");
  }

  public boolean isEventStream() {
    return name.equals("text/event-stream");
  }

  /** Styles, scripts, fonts and images. */
  public boolean isAsset() {
    return name.equals("text/css")
        || name.endsWith("javascript")
        || name.startsWith("image/")
        || name.contains("font");
  }

  /** Whether it gets {@code pages.ttl}: pages, feeds, sitemaps and assets. */
  boolean isPublishing() {
    return isHtml() || XML.matcher(name).matches() || isAsset();
  }

  public boolean isCompressible() {
    return COMPRESSIBLE.matcher(name).matches();
  }
}
