package inlay.cli.demo;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** One of the demo's stories. */
record Article(String id, String desk, String headline, String standfirst) {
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

  String deskName() {
    return desk.substring(0, 1).toUpperCase(Locale.ROOT) + desk.substring(1);
  }

  String byline() {
    return deskName() + " desk";
  }

  String url() {
    return "/" + desk + "/" + id + "/";
  }

  String image() {
    return "/art/" + id + ".svg";
  }

  Map<String, Object> values() {
    return Map.of(
        "desk",
        desk,
        "headline",
        headline,
        "standfirst",
        standfirst,
        "byline",
        byline(),
        "url",
        url(),
        "image",
        image());
  }
}
