package inlay.proxy.fuzz;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Input read as a first line and header fields, less what the HTTP decoder would refuse. */
record Message(String first, Headers headers) {
  static final String HOST = "news.example";

  private static final Pattern FIELD = Pattern.compile("([\\w.-]+):([\\t\\x20-\\x7e\\x80-\\xff]*)");

  static Message of(byte[] input) {
    String[] lines = Harness.text(input).split("\n", -1);
    List<String> pairs = new ArrayList<>();
    for (int i = 1; i < lines.length; i++) {
      Matcher field = FIELD.matcher(lines[i]);
      if (field.matches()) {
        pairs.addAll(List.of(field.group(1), field.group(2).trim()));
      }
    }
    return new Message(lines[0], Headers.of(pairs));
  }

  /** Text as a request's target has it by the time that it is keyed. */
  static String target(String text) {
    String ascii = Url.toAscii(text.replace("#", ""), StandardCharsets.ISO_8859_1);
    return ascii.startsWith("/") ? ascii : "/" + ascii;
  }

  static RequestHead request(String target, Headers headers) {
    HttpHeaders lines = new DefaultHttpHeaders();
    headers.forEach(lines::add);
    return RequestHead.get(new Url("https", HOST, target), lines);
  }
}
