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

/**
 * One response as text to compare: its status, the headers that a stored page would keep, and its
 * body.
 */
final class Rendering {
  /** These follow from the body or the moment, or keep a response from being stored. */
  private static final String[] NOT_COMPARED = {
    "Date", "Age", "Expires", "ETag", "Last-Modified", "Content-Encoding", "Vary", "Set-Cookie"
  };

  private final String text;
  private List<String> lines = List.of();
  private Map<String, Integer> lineCounts = Map.of();
  private Map<String, Integer> counts = Map.of();

  Rendering(String text) {
    this.text = text;
  }

  static String text(BufferedResponse answer) {
    List<String> headers = new ArrayList<>();
    answer
        .headers()
        .without(NOT_COMPARED)
        .forEach((name, value) -> headers.add(name + ": " + value));
    headers.sort(null);
    return "Status: " + answer.status() + "\n" + String.join("\n", headers) + "\n" + body(answer);
  }

  static String body(BufferedResponse answer) {
    return MediaType.of(answer.headers()).isCompressible()
        ? Charsets.decode(answer.headers().text("Content-Type"), answer.body())
        : "Body with the digest " + HexFormat.of().formatHex(Digest.of(answer.body()));
  }

  boolean isSameAs(Rendering other) {
    return text.equals(other.text);
  }

  List<String> lines() {
    if (lines.isEmpty()) {
      // Pages are often one long line, so a line also ends where a tag opens right after another.
      lines =
          text.replace("><", ">\n<")
              .replace(">\n</", "></")
              .lines()
              .map(String::strip)
              .filter(line -> !line.isEmpty())
              .toList();
    }
    return lines;
  }

  Map<String, Integer> lineCounts() {
    if (lineCounts.isEmpty()) {
      Map<String, Integer> counted = new HashMap<>();
      lines().forEach(line -> counted.merge(line, 1, Integer::sum));
      lineCounts = counted;
    }
    return lineCounts;
  }

  Rendering without(Set<String> dropped) {
    var rest = new Rendering("");
    rest.lines = lines().stream().filter(line -> !dropped.contains(line)).toList();
    return rest;
  }

  /** How often each feature occurs: each line, word, and pair of words side by side. */
  Map<String, Integer> counts() {
    if (counts.isEmpty()) {
      Map<String, Integer> counted = new HashMap<>();
      for (String line : lines()) {
        counted.merge(asFeature(line), 1, Integer::sum);
        words(line, (word, at) -> counted.merge(word, 1, Integer::sum));
      }
      counts = counted;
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

  /**
   * Gives each word with where it starts, and each word together with all since the word before.
   */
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
