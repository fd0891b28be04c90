package inlay.proxy.flow;

import inlay.blocks.fragment.Block;
import inlay.blocks.page.Scanner;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.ResponseHeaders;
import java.util.Map;

/**
 * What one reading of the settings makes of pages.
 *
 * @param live false if blocks are set into a page once, when it is stored
 * @param scansHtml whether the scanner has anything to look for
 * @param configHash changes whenever a stored page might have come out differently
 */
public record Rules(
    CachePolicy policy,
    Scanner scanner,
    Map<String, Block> blocks,
    boolean live,
    boolean scansHtml,
    String configHash) {
  int maxSize() {
    return policy.settings().maxSize();
  }

  static Scanner.Input input(Request request, Headers headers, byte[] body) {
    return new Scanner.Input(
        body,
        headers.text("Content-Type"),
        MediaType.of(headers).isHtml(),
        ResponseHeaders.asksForEsi(headers),
        request.scheme() + "://" + request.host());
  }
}
