package inlay.blocks.assemble;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * The bytes of a response, in parts that are shared and must not be changed.
 *
 * @param length the sum of the parts' lengths
 */
public record Body(Coding coding, long length, Iterable<byte[]> parts) {
  public static final Body EMPTY = new Body(Coding.IDENTITY, 0, List.of());

  public static Body of(Coding coding, byte[] bytes) {
    return new Body(coding, bytes.length, List.of(bytes));
  }

  public static Body of(Coding coding, List<byte[]> parts) {
    long length = 0;
    for (int i = 0; i < parts.size(); i++) {
      length += parts.get(i).length;
    }
    return new Body(coding, length, parts);
  }

  public byte[] toBytes() {
    var whole = ByteBuffer.allocate(Math.toIntExact(length));
    parts.forEach(whole::put);
    return whole.array();
  }
}
