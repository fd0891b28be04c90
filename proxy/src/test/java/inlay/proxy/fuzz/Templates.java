package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.text;

import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import java.util.Optional;
import java.util.function.Function;

/** Scans text and writes templates out again. */
final class Templates {
  private Templates() {}

  static Optional<Template> scan(Scanner scanner, String page, boolean esi) {
    return scanner.scan(
        new Scanner.Head("text/html", true, esi, "https://news.example"), Harness.bytes(page));
  }

  static String fill(Template template, Function<Placeholder, String> filling) {
    var page = new StringBuilder(text(template.literals().get(0).plain()));
    for (int i = 0; i < template.placeholders().size(); i++) {
      page.append(filling.apply(template.placeholders().get(i)));
      page.append(text(template.literals().get(i + 1).plain()));
    }
    return page.toString();
  }

  static String withFallbacks(Template template) {
    return fill(template, placeholder -> text(placeholder.fallback().plain()));
  }

  /** Whether {@code part} is {@code whole} with some characters left out. */
  static boolean isCutFrom(String part, String whole) {
    int at = 0;
    for (int i = 0; i < whole.length() && at < part.length(); i++) {
      at += whole.charAt(i) == part.charAt(at) ? 1 : 0;
    }
    return at == part.length();
  }
}
