package inlay.cli.demo;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.MustacheFactory;
import inlay.blocks.store.JarResources;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.Map;

/** The demo's files in the jar. */
final class Templates {
  private final MustacheFactory factory =
      new DefaultMustacheFactory(name -> new StringReader(text(name)));

  static String text(String name) {
    return JarResources.text(Templates.class, name);
  }

  String fill(String name, Map<String, ?> values) {
    return factory.compile(name + ".mustache").execute(new StringWriter(), values).toString();
  }
}
