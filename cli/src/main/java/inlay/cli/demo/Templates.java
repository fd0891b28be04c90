package inlay.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.MustacheFactory;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Map;

/** The demo's files in the jar. */
final class Templates {
  private final MustacheFactory factory =
      new DefaultMustacheFactory(name -> new StringReader(text(name)));

  static String text(String name) {
    try (InputStream in = requireNonNull(Templates.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String fill(String name, Map<String, ?> values) {
    return factory.compile(name + ".mustache").execute(new StringWriter(), values).toString();
  }
}
