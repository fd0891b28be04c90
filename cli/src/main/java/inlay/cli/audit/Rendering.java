package inlay.cli.audit;

import inlay.blocks.page.Charsets;
import inlay.blocks.page.Digest;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.policy.MediaType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;

/**
 * One response as text to compare: its status, the headers that a stored page would keep, and its
 * body.
 */
final class Rendering {
  /** These follow from the body or the moment, or keep a response from being stored. */
  private static final String[] NOT_COMPARED = {
    "Date", "Age", "Expires", "ETag", "Last-Modified", "Content-Encoding", "Vary", "Set-Cookie"
  };

  private final List<String> lines;
  private final Map<String, Integer> lineCounts = new HashMap<>();

  /** Filled on first use, since most renderings are never counted word by word. */
  private final Map<String, Integer> counts = new HashMap<>();

  /** Pages are often one long line, so a line also ends where a tag opens right after another. */
  Rendering(String text) {
    this(text.replace("><", ">\n<").replace(">\n</", "></").lines().map(String::strip));
  }

  private Rendering(Stream<String> all) {
    lines = all.filter(line -> !line.isEmpty()).toList();
    lines.forEach(line -> lineCounts.merge(line, 1, Integer::sum));
  }

  static String text(BufferedResponse response) {
    List<String> headers = new ArrayList<>();
    response
        .headers()
        .without(NOT_COMPARED)
        .forEach((name, value) -> headers.add(name + ": " + value));
    headers.sort(null);
    return "Status: "
        + response.status()
        + "\n"
        + String.join("\n", headers)
        + "\n"
        + body(response);
  }

  static String body(BufferedResponse response) {
    return MediaType.of(response.headers()).isCompressible()
        ? Charsets.decode(response.headers().text("Content-Type"), response.body())
        : "Body with the digest " + HexFormat.of().formatHex(Digest.of(response.body()));
  }

  List<String> lines() {
    return lines;
  }

  Map<String, Integer> lineCounts() {
    return lineCounts;
  }

  Rendering without(Set<String> dropped) {
    return new Rendering(lines.stream().filter(line -> !dropped.contains(line)));
  }

  /** How often each feature occurs: each line, word, and pair of adjacent words. */
  Map<String, Integer> counts() {
    if (counts.isEmpty()) {
      for (String line : lines) {
        counts.merge(asFeature(line), 1, Integer::sum);
        words(line, (word, at) -> counts.merge(word, 1, Integer::sum));
      }
    }
    return counts;
  }

  int count(String feature) {
    return counts().getOrDefault(feature, 0);
  }

  /** No word holds a line break, so a line is never taken for one. */
  static String asFeature(String line) {
    return "\n" + line;
  }

  /** Reports each word, and each pair of adjacent words, with the position of its last word. */
  static void words(String line, ObjIntConsumer<String> found) {
    int previous = -1;
    for (int start = 0, end; start < line.length(); start = end + 1) {
      end = start;
      while (end < line.length() && Character.isLetterOrDigit(line.charAt(end))) {
        end++;
      }
      if (end > start) {
        found.accept(line.substring(start, end), start);
        if (previous >= 0) {
          found.accept(line.substring(previous, end), start);
        }
        previous = start;
      }
    }
  }
}
