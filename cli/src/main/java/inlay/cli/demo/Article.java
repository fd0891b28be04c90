package inlay.cli.demo;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** One of the demo's stories. The templates read its components and methods by name. */
record Article(String id, String section, String headline, String standfirst) {
  /** Newest first. */
  static List<Article> all() {
    return Templates.text("stories.txt").lines().map(Article::parse).toList();
  }

  private static Article parse(String line) {
    String[] cells = line.split(" \\| ", 3);
    String id =
        Arrays.stream(cells[1].toLowerCase(Locale.ROOT).replace("'", "").split("\\W+"))
            .limit(4)
            .collect(Collectors.joining("-"));
    return new Article(id, cells[0], cells[1], cells[2]);
  }

  String sectionName() {
    return section.substring(0, 1).toUpperCase(Locale.ROOT) + section.substring(1);
  }

  String byline() {
    return sectionName() + " desk";
  }

  String url() {
    return "/" + section + "/" + id + "/";
  }

  String image() {
    return "/art/" + id + ".svg";
  }
}
