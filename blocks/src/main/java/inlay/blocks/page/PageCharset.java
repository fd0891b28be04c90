package inlay.blocks.page;

import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;

/** The charset for the fragments of a streaming page, by what the page has declared so far. */
final class PageCharset {
  private final String contentType;
  private final StringBuilder top = new StringBuilder();
  private @Nullable Charset ofWholeTop;

  PageCharset(String contentType) {
    this.contentType = contentType;
  }

  void append(String text) {
    top.append(text, 0, Math.min(text.length(), Charsets.META_WINDOW - top.length()));
  }

  Charset declaredBefore(int offset) {
    if (offset < Charsets.META_WINDOW) {
      return Charsets.forFragments(contentType, top.substring(0, offset));
    }
    if (ofWholeTop == null) {
      ofWholeTop = Charsets.forFragments(contentType, top.toString());
    }
    return ofWholeTop;
  }
}
