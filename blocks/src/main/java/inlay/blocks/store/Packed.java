package inlay.blocks.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.io.ByteArrayOutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The envelope of a stored page or fragment: one byte of format version, then one checksummed zstd
 * frame.
 */
public final class Packed {
  private static final int MAX_BYTES = 80 << 20;

  private Packed() {}

  /** Returns nothing for a value that is damaged or of another format. */
  public static <T> Optional<T> read(int format, byte[] value, Function<Reader, T> parser) {
    if (value.length < 2 || value[0] != format) {
      return Optional.empty();
    }
    try {
      byte[] frame = Arrays.copyOfRange(value, 1, value.length);
      long size = Zstd.getFrameContentSize(frame);
      if (size < 0 || size > MAX_BYTES) {
        return Optional.empty();
      }
      byte[] plain = Zstd.decompress(frame, (int) size);
      return Optional.of(parser.apply(new Reader(ByteBuffer.wrap(plain))));
    } catch (ZstdException | BufferUnderflowException | IllegalArgumentException damaged) {
      return Optional.empty();
    }
  }

  /** Collects fields, to be read back in the same order. */
  public static final class Writer {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    public Writer number(long value) {
      out.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
      return this;
    }

    public Writer flag(boolean value) {
      return number(value ? 1 : 0);
    }

    public Writer bytes(byte[] value) {
      number(value.length);
      out.writeBytes(value);
      return this;
    }

    public Writer text(String value) {
      return bytes(value.getBytes(UTF_8));
    }

    public Writer texts(List<String> values) {
      number(values.size());
      values.forEach(this::text);
      return this;
    }

    public Writer position(Position position) {
      return text(position.epoch()).number(position.number());
    }

    public byte[] pack(int format) {
      byte[] frame = ZstdCompressor.compress(out.toByteArray(), zstd -> zstd.setChecksum(true));
      return ByteBuffer.allocate(1 + frame.length).put((byte) format).put(frame).array();
    }
  }

  /** Reads the fields of a {@link Writer}. */
  public static final class Reader {
    private final ByteBuffer in;

    private Reader(ByteBuffer in) {
      this.in = in;
    }

    public long number() {
      return in.getLong();
    }

    public boolean flag() {
      return number() != 0;
    }

    /** Reads the number of items that follow, which cannot exceed the bytes that are left. */
    public int count() {
      long count = number();
      if (count < 0 || count > in.remaining()) {
        throw new BufferUnderflowException();
      }
      return (int) count;
    }

    public byte[] bytes() {
      byte[] value = new byte[count()];
      in.get(value);
      return value;
    }

    public String text() {
      return new String(bytes(), UTF_8);
    }

    public List<String> texts() {
      List<String> values = new ArrayList<>();
      for (int left = count(); left > 0; left--) {
        values.add(text());
      }
      return List.copyOf(values);
    }

    public Position position() {
      return new Position(text(), number());
    }
  }
}
