package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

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

  void append(byte[] chunk) {
    top.append(
        new String(
            chunk, 0, Math.min(chunk.length, Charsets.META_WINDOW - top.length()), ISO_8859_1));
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
