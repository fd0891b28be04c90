package inlay.proxy.policy;

import inlay.blocks.assemble.Coding;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads Accept-Encoding. */
public final class ContentCodings {
  private static final Pattern REFUSED = Pattern.compile(".*;\\s*q\\s*=\\s*0(\\.0*)?\\s*");

  /** What browsers and tools send, so that most requests need no parsing. */
  private static final Map<String, Integer> USUAL =
      Stream.of(
              "gzip, deflate, br, zstd",
              "gzip, deflate, br, zstd, dcb, dcz",
              "gzip, deflate, br",
              "gzip, deflate",
              "gzip, br",
              "gzip",
              "identity")
          .collect(Collectors.toMap(header -> header, ContentCodings::parse));

  private ContentCodings() {}

  /** The set of {@link Coding}s that the reader takes. */
  public static int accepted(RequestHead request) {
    String header = request.header(HttpHeaderNames.ACCEPT_ENCODING);
    if (header == null) {
      return Coding.IDENTITY.bit();
    }
    Integer usual = USUAL.get(header);
    return usual == null ? parse(header) : usual;
  }

  private static int parse(String header) {
    int set = Coding.IDENTITY.bit();
    for (Coding coding : List.of(Coding.GZIP, Coding.BROTLI, Coding.ZSTD, Coding.DCZ)) {
      set |= takes(header, coding.token()) ? coding.bit() : 0;
    }
    return set;
  }

  /**
   * Whether an Accept or Accept-Encoding lists a name, and not with q=0. A wildcard stands for gzip
   * alone: a client that can do more says so.
   */
  static boolean takes(String header, String coding) {
    boolean byWildcard = false;
    for (String member : header.toLowerCase(Locale.ROOT).split(",", -1)) {
      String name = member.split(";", 2)[0].strip();
      if (name.equals(coding) || name.equals("x-" + coding)) {
        return !REFUSED.matcher(member).matches();
      }
      byWildcard |= name.equals("*") && !REFUSED.matcher(member).matches();
    }
    return byWildcard && coding.equals("gzip");
  }

  /** Whether a response may go to this reader in the coding that it has. */
  public static boolean suit(RequestHead request, Headers response) {
    List<String> applied = response.tokens("Content-Encoding");
    String header = Objects.requireNonNullElse(request.header(HttpHeaderNames.ACCEPT_ENCODING), "");
    return applied.isEmpty() || (applied.size() == 1 && takes(header, applied.get(0)));
  }
}
