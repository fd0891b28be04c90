package inlay.cli.crawl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UrlSourcesTest {
  private static final String A = "https://news.example/a?x=1,2";
  private static final String B = "https://news.example/caf%C3%A9";
  private static final String CLEAN = A + "\nhttps://news.example/café\n";

  private final Map<String, byte[]> site = new HashMap<>();
  private final List<String> notes = new ArrayList<>();
  private List<String> problems;

  @Test
  void aListReadsAlikeHoweverItWasSaved() throws Exception {
    for (String saved :
        List.of(
            CLEAN,
            "\uFEFF" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            "```text\n" + CLEAN + "```\n",
            "# ours\n\n  " + A + " \t\n\u00a0" + B + "\u200b  # coffee\n" + A + "#top",
            "HTTPS://News.Example:443/a?x=1,2\n'" + B + "'\n\032",
            "Top pages\nURL\n\"" + A + "\"\n\"" + B + "\"\n",
            A + ";;\n;;\n" + B + ";;\n",
            "Page,Clicks\n\"" + A + "\",12\n" + B + ",7\n",
            "sep=;\nTitle;Address\n\"One; two\";" + A + "\nCoffee;" + B + "\n",
            A + "\tOne story\n" + B + "\tAnother\n")) {
      assertThat(read(saved.getBytes(UTF_8))).as(saved).containsExactly(A, B);
    }
    assertThat(read(("\uFEFF" + CLEAN).getBytes(UTF_16LE))).containsExactly(A, B);
    assertThat(read(gzip(CLEAN.getBytes(UTF_8)))).containsExactly(A, B);
    assertThat(read("http://bücher.example?q".getBytes(UTF_8)))
        .containsExactly("http://xn--bcher-kva.example/?q");
    assertThat(notes).contains("standard input:1: taking \"Top pages\" for a heading");
  }

  @Test
  void aLineThatIsNoUrlIsReportedWithItsNumber() {
    refused("news.example/a\n" + B, ":1: expected a URL that starts with http");
    refused(A + "\nsee also\n", ":2: expected one URL a line");
    refused(A + " " + B, ":1: expected one URL a line");
    refused(A + "\n/b", ":2: expected a whole URL, or --base");
    refused("ftp://news.example/", ":1: expected a URL that starts with http");
    refused("https://me:pw@news.example/", "no user or password");
    refused(A + "a".repeat(9_000), "at most 8192 characters");
    assertThatThrownBy(() -> read(CLEAN.getBytes(ISO_8859_1))).hasMessageContaining("not UTF-8");
  }

  @Test
  void anIndexIsFollowedOnceAndABadEntryDoesNotStopTheRest() throws Exception {
    byte[] index = index("posts.xml.gz", "missing.xml", "inner.xml", "page.xml");
    site.put("/inner.xml", index("inner.xml", "posts.xml.gz"));
    site.put("/page.xml", "<html><body>Sorry</body></html>".getBytes(UTF_8));
    site.put(
        "/posts.xml.gz",
        gzip(
            """

            <?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet href="x.xsl"?>
            <urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
              <url><loc> https://news.example/?a=1&amp;b=2 </loc>
                <image:image><image:loc>https://news.example/picture.png</image:loc></image:image></url>
              <url><loc><![CDATA[https://news.example/café]]></loc></url>
              <url><loc>stories.txt</loc></url>
            </urlset>"""
                .getBytes(UTF_8)));
    assertThat(read(index)).containsExactly("https://news.example/?a=1&b=2", B);
    assertThat(problems)
        .containsExactly(
            "https://news.example/posts.xml.gz: expected a URL that starts with http:// or https://, not \"stories.txt\"",
            "https://news.example/missing.xml: answered 404",
            "https://news.example/page.xml: expected <urlset> or <sitemapindex>, not <html>");
  }

  @Test
  void entitiesAndWhatIsTooLargeOrDamagedAreRefused(@TempDir Path directory) throws Exception {
    Path other = Files.writeString(directory.resolve("other.txt"), A);
    refused(
        "<!DOCTYPE urlset [<!ENTITY x SYSTEM \""
            + other.toUri()
            + "\">]><urlset><url><loc>&x;</loc></url></urlset>",
        "no DOCTYPE");
    refused(
        "\n<urlset>\n<url><loc>https://news.example/?a&b</loc></url></urlset>",
        "not valid XML at line 3");
    refused("<urlset>" + "<a>".repeat(1_000), "not valid XML");
    byte[] huge = gzip(new byte[UrlSources.MAX_BYTES + 1]);
    assertThatThrownBy(() -> read(huge)).hasMessageContaining("over 64 MB");
    assertThatThrownBy(() -> read(Arrays.copyOf(huge, 100))).hasMessageContaining("cut short");
  }

  private void refused(String text, String message) {
    assertThatThrownBy(() -> read(text.getBytes(UTF_8)))
        .isInstanceOf(BadSettings.class)
        .hasMessageStartingWith("standard input")
        .hasMessageContaining(message);
  }

  private List<String> read(byte[] content) throws Exception {
    var sources =
        new UrlSources(
            (url, limit) ->
                new BufferedResponse(
                    site.containsKey(url.target()) ? 200 : 404,
                    Headers.NONE,
                    site.get(url.target())),
            Optional.empty(),
            notes::add);
    sources.add("-", new ByteArrayInputStream(content));
    problems = sources.problems();
    return sources.pages().stream().map(Url::toString).toList();
  }

  private static byte[] index(String... names) {
    return Stream.of(names)
        .map(name -> "<sitemap><loc>https://news.example/" + name + "</loc></sitemap>")
        .collect(Collectors.joining("", "<sitemapindex>", "</sitemapindex>"))
        .getBytes(UTF_8);
  }

  private static byte[] gzip(byte[] plain) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    }
    return bytes.toByteArray();
  }
}
