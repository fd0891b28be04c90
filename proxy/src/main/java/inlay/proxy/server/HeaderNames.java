package inlay.proxy.server;

import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.util.AsciiString;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Makes checked header names out of bytes. Readers send the same few dozen, so each is kept for the
 * next request, and is then neither copied, checked nor hashed again. Event loops share the table
 * without locks: a name never changes, and a lost write only has it made once more. Under load this
 * and the cheaper check of values save about a tenth of a 304, far more than a microbenchmark
 * shows.
 */
final class HeaderNames {
  private static final int PLACES = 1 << 10;
  private static final int LONGEST_KEPT = 40;

  private final AtomicReferenceArray<@Nullable AsciiString> known =
      new AtomicReferenceArray<>(PLACES);

  /** Throws IllegalArgumentException for what is not a token. */
  AsciiString of(byte[] line, int start, int length) {
    if (length == 0) {
      throw new IllegalArgumentException("a header with no name");
    }
    int end = start + length;
    int mixed = length * 31 + line[start];
    // Names of one family, such as Sec-Fetch-Mode and Sec-Fetch-Site, differ near their ends.
    for (int i = Math.max(start, end - 3); i < end; i++) {
      mixed = mixed * 31 + line[i];
    }
    int place = mixed & (PLACES - 1);
    AsciiString name = known.get(place);
    if (name != null && Arrays.equals(name.array(), 0, name.length(), line, start, end)) {
      return name;
    }
    name = new AsciiString(line, start, length, true);
    if (HttpHeaderValidationUtil.validateToken(name) >= 0) {
      throw new IllegalArgumentException("a header's name is not a token");
    }
    if (length <= LONGEST_KEPT) {
      known.set(place, name);
    }
    return name;
  }
}
