package inlay.proxy.accesslog;

import static java.time.ZoneOffset.UTC;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;

/** How a line is written. Whatever a reader sends, it stays one line and inside its own field. */
public enum Format {
  /** Apache's and nginx's, with nothing added, so that their tools read it. */
  COMBINED,
  JSON;

  private static final DateTimeFormatter CLF_TIME =
      DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.ENGLISH).withZone(UTC);
  private static final DateTimeFormatter JSON_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'", Locale.ENGLISH).withZone(UTC);

  void write(Line line, StringBuilder out) {
    Secrets secrets = line.settings().secrets();
    String target = secrets.hide(line.target());
    String referer = secrets.hide(line.referer());
    if (this == COMBINED) {
      combined(line, target, referer, out);
    } else {
      json(line, target, referer, out);
    }
    out.append('\n');
  }

  private static void combined(Line line, String target, String referer, StringBuilder out) {
    out.append(line.client().address()).append(" - - [");
    CLF_TIME.formatTo(Instant.ofEpochMilli(line.at()), out);
    quote(
        target.isEmpty() ? "" : line.method() + " " + target + " " + line.protocol(),
        out.append("] "));
    out.append(' ').append(line.status()).append(' ').append(line.bytes());
    quote(referer, out.append(' '));
    quote(line.agent(), out.append(' '));
  }

  /** Each character of a header is one byte, so two hex digits can escape it. */
  private static void quote(String text, StringBuilder out) {
    out.append(text.isEmpty() ? "\"-" : "\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || c == '"' || c == '\\') {
        HexFormat.of().withUpperCase().toHexDigits(out.append("\\x"), (byte) c);
      } else {
        out.append(c);
      }
    }
    out.append('"');
  }

  private static void json(Line line, String target, String referer, StringBuilder out) {
    JSON_TIME.formatTo(Instant.ofEpochMilli(line.at()), out.append("{\"time\":\""));
    out.append('"');
    field("address", line.client().address(), out);
    field("method", line.method(), out);
    field("scheme", line.client().scheme(), out);
    field("host", line.host(), out);
    field("target", target, out);
    field("protocol", line.protocol(), out);
    out.append(",\"status\":").append(line.status());
    out.append(",\"bytes\":").append(line.bytes());
    out.append(",\"micros\":").append(line.nanos() / 1_000);
    field("outcome", line.outcome().label(), out);
    field("reason", line.reason(), out);
    field("referer", referer, out);
    field("agent", line.agent(), out);
    out.append('}');
  }

  private static void field(String name, String value, StringBuilder out) {
    JsonStringEncoder.getInstance()
        .quoteAsString(value, out.append(",\"").append(name).append("\":\""));
    out.append('"');
  }
}
