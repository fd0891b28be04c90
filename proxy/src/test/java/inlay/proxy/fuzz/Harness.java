package inlay.proxy.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Feeds any bytes to one of Inlay's parsers, and checks what must hold whatever they are. */
interface Harness {
  /** Inputs to start mutating from. */
  List<byte[]> seeds();

  void check(byte[] input) throws IOException;

  static List<byte[]> texts(String... seeds) {
    return Stream.of(seeds).map(Harness::bytes).toList();
  }

  static byte[] bytes(String text) {
    return text.getBytes(ISO_8859_1);
  }

  static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  /** Far cheaper than an assertion library, which counts at thousands of inputs a second. */
  static void require(boolean holds, String invariant) {
    if (!holds) {
      throw new AssertionError("broken: " + invariant);
    }
  }

  /** The bytes cut at places that depend on them alone, so that a failing input fails again. */
  static List<byte[]> chunks(byte[] bytes, int longest) {
    var random = new Random(Arrays.hashCode(bytes));
    List<byte[]> chunks = new ArrayList<>();
    for (int at = 0, next; at < bytes.length; at = next) {
      next = Math.min(bytes.length, at + random.nextInt(longest + 1));
      chunks.add(Arrays.copyOfRange(bytes, at, next));
    }
    return chunks;
  }

  /** Nothing if the parser refuses, which it must do on purpose and with a reason. */
  static <T> Optional<T> unlessRefused(Supplier<T> parser) {
    try {
      return Optional.of(parser.get());
    } catch (IllegalArgumentException refusal) {
      require(
          refusal.getClass() == IllegalArgumentException.class && !refusal.getMessage().isBlank(),
          "a refusal is deliberate and says why: " + refusal);
      return Optional.empty();
    }
  }
}
