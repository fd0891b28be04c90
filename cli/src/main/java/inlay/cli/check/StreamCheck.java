package inlay.cli.check;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Streaming;
import inlay.cli.crawl.ReportText;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.site.BlockSettings;
import inlay.proxy.site.Settings;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks what could keep streamed blocks from changing in open pages. */
public record StreamCheck(Settings settings, Checklist list) {
  public void checkSettings() {
    long streamed = streamedBlocks();
    int limit = settings.server().limits().streams();
    if (streamed > 0 && limit == 0) {
      list.warn(
          "limits.streams is 0, so no block changes in open pages",
          "Remove that setting, or the blocks' stream.");
    } else if (streamed > 0) {
      list.ok(
          ReportText.count(streamed, "streamed block") + ", for up to " + limit + " open pages");
    }
  }

  public void checkNode(JsonNode status) {
    JsonNode streams = status.path("streams");
    long refused = streams.path("refused").path("limit").asLong();
    if (refused > 0) {
      list.warn(
          "the running node has had no room for "
              + ReportText.count(refused, "stream")
              + ", and has "
              + streams.path("open").asInt()
              + " open",
          "Those pages stay as they were loaded. Raise limits.streams and limits.connections, or add a node.");
    }
  }

  /** Warns of a Content-Security-Policy on a page that would stop the script or its stream. */
  void checkPolicy(String page, Url url, Headers headers) {
    if (streamedBlocks() == 0
        && ResponseHeaders.forScanner(headers, url).hasMarkers() != Scanner.HasMarkers.YES) {
      return;
    }
    for (String policy :
        headers.text("Content-Security-Policy").toLowerCase(Locale.ROOT).split(",", -1)) {
      Optional<List<String>> scripts =
          sources(policy, "script-src-elem", "script-src", "default-src");
      boolean runs =
          scripts.isEmpty()
              || scripts.get().stream().anyMatch(source -> source.startsWith("'nonce-"))
              || (!scripts.get().contains("'strict-dynamic'") && allowsOwnHost(scripts.get(), url));
      if (!runs) {
        list.warn(
            page + " has a Content-Security-Policy that blocks " + Streaming.SCRIPT_PATH,
            "Allow scripts from 'self', without 'strict-dynamic', or give the policy a nonce. Until then open pages do not change.");
      }
      if (sources(policy, "connect-src", "default-src")
          .filter(sources -> !allowsOwnHost(sources, url))
          .isPresent()) {
        list.warn(
            page + " has a Content-Security-Policy that blocks its event stream",
            "Add 'self' to connect-src.");
      }
    }
  }

  private long streamedBlocks() {
    return settings.blocks().stream().filter(BlockSettings::stream).count();
  }

  /** The sources of the first of these directives that the policy has. */
  private static Optional<List<String>> sources(String policy, String... directives) {
    List<List<String>> all =
        Stream.of(policy.split(";", -1))
            .map(each -> List.of(each.strip().split("\\s+", -1)))
            .toList();
    return Stream.of(directives)
        .flatMap(name -> all.stream().filter(words -> words.get(0).equals(name)))
        .findFirst();
  }

  private static boolean allowsOwnHost(List<String> sources, Url url) {
    return sources.stream()
        .map(source -> source.replaceFirst("^https?://", "").replaceFirst("/(_inlay/.*)?$", ""))
        .anyMatch(
            source ->
                List.of("'self'", "*", "http:", url.scheme() + ":", url.host()).contains(source)
                    || (source.startsWith("*.") && url.host().endsWith(source.substring(1))));
  }
}
