package inlay.blocks.page;

import java.nio.charset.Charset;
import java.util.List;

/**
 * A part of a body that is ready to send: literals with a placeholder between each two.
 *
 * @param literals uncompressed, and perhaps empty; one more than there are placeholders
 * @param charset the charset in which fragments are written into this part
 */
public record ScannedPart(List<byte[]> literals, List<Placeholder> placeholders, Charset charset) {
  /** Whether there is nothing to send. */
  public boolean isEmpty() {
    return placeholders.isEmpty() && literals.get(0).length == 0;
  }

  /** Deflates the literals, so that this part can be filled and assembled as a page is. */
  public Template toTemplate() {
    return new Template(literals.stream().map(Piece::deflate).toList(), placeholders, charset);
  }
}
