package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.blocks.dictionary.SharedText;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.DictionaryHeaders;
import java.util.List;
import java.util.function.Supplier;

/** Pages with a bar between each two, made into a dictionary; and fields, taken as a page's. */
final class DictionaryHarness implements Harness {
  private static final String HEAD =
      "<link rel=\"stylesheet\" href=\"/theme/style.css\"/><nav class='top'>";

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        HEAD
            + "<h1>Ferry returns after a winter in dock</h1>|"
            + HEAD
            + "<h1>Council, at last</h1>|a",
        "<li class=\"story story-in-a-list\"><a>b</a></li>\n".repeat(3)
            + "|\0"
            + HEAD
            + "\0|"
            + HEAD,
        "\nContent-Security-Policy: default-src 'none'; Connect-Src 'self', img-src *\nCache-Control: public\nVary: a");
  }

  @Override
  public void check(byte[] input) {
    List<String> texts = List.of(Harness.text(input).split("\\|", 8));
    List<Supplier<byte[]>> pages =
        texts.stream().<Supplier<byte[]>>map(text -> () -> Harness.bytes(text)).toList();
    var shared = new SharedText(pages);
    byte[] dictionary = shared.toDictionary();
    for (String run : Harness.text(dictionary).split("\0")) {
      require(
          texts.stream().anyMatch(text -> text.contains(run)),
          "a dictionary has only its pages' text");
      // No shingle is shorter than this.
      String start = run.substring(0, Math.min(run.length(), 24));
      require(
          run.isEmpty() || texts.stream().filter(text -> text.contains(start)).count() > 1,
          "no run is one page's alone");
    }
    require(
        SharedText.pagesWithAllOf(dictionary, pages).isPresent(),
        "a new dictionary is not withdrawn");
    require(
        SharedText.pagesWithAllOf(shared.within(dictionary).toDictionary(), pages).isPresent(),
        "nor is what is kept of it");
    require(
        dictionary.length == 0
            || SharedText.pagesWithAllOf(dictionary, List.<Supplier<byte[]>>of()).isEmpty(),
        "a dictionary whose pages have gone is withdrawn");
    for (String run : Harness.text(SharedText.repeatedIn(input)).split("\0")) {
      require(Harness.text(input).contains(run), "a list's markup is from the list");
    }
    checkHeaders(Message.of(input).headers());
  }

  private static void checkHeaders(Headers page) {
    Headers dcz = DictionaryHeaders.forDcz(page);
    require(
        dcz.text("Cache-Control").startsWith("private")
            && (dcz.tokens("Vary").contains("available-dictionary")
                || dcz.tokens("Vary").contains("*")),
        "no shared cache keeps a dcz body");
    require(
        !DictionaryHeaders.allowDownload(
            page.plus("Content-Security-Policy", "default-src 'none'")),
        "no policy can hide another");
    require(
        DictionaryHeaders.available(
                Message.request(
                    "/",
                    page.with("Sec-Fetch-Mode", "no-cors")
                        .with("Sec-Fetch-Site", "cross-site")
                        .with("Accept-Encoding", "dcz")
                        .with("Available-Dictionary", ":a:")))
            == null,
        "another site gets no dcz");
  }
}
