package inlay.proxy.purge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PurgeDialectsTest {
  /** Reads "METHOD target ; Name: value ; ...", sent to the host N.example:8080. */
  private static Purge parse(String request) {
    List<String> lines = List.of(request.split(" ; "));
    String[] line = lines.get(0).split(" ");
    return PurgeDialects.parse(
        line[0],
        line[1],
        "N.example:8080",
        lines.stream()
            .skip(1)
            .map(header -> new String(header.getBytes(UTF_8), ISO_8859_1).split(":", 2))
            .map(header -> Map.entry(header[0], header[1]))
            .toList(),
        Keys::keyed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          # Proxy Cache Purge and WP Rocket
          PURGE /a/ ; X-Purge-Method: default => url n.example/a/
          PURGE /caf%C3%A9/?utm_source=x ; X-Purge-Method: Default => url n.example/caf%c3%a9/
          PURGE /a|b ; X-Purge-Method: default => url n.example/a|b
          PURGE /v1.2/c++/.* ; X-Purge-Method: regex => prefix n.example/v1.2/c++/
          PURGE /.* ; X-Purge-Method: regex => host n.example
          PURGE /* ; X-Purge-Method: regex => host n.example
          PURGE /* => host n.example
          PURGE /a/[0-9] ; X-Purge-Method: regex => url n.example/a/[0-9], pattern n.example /a/[0-9]
          PURGE / ; X-Purge-Method: tags ; X-Cache-Tags-Pattern: p-1|pt-post => tag p-1, tag pt-post
          # W3 Total Cache
          PURGE /a/?p=1&b[]=2 => url n.example/a/?p=1&b[]=2
          PURGE /wiki/Java_(island) => url n.example/wiki/Java_(island)
          PURGE /a(|b => url n.example/a(|b
          PURGE /.* => host n.example
          PURGE /blog/.* => prefix n.example/blog/
          PURGE /(a*?)sitemap\\.xml => url n.example/(a*?)sitemap\\.xml, pattern n.example /(a*?)sitemap\\.xml
          PURGE https://Other.example:443/a => url other.example/a
          # Nginx Helper
          GET /purge/ => url n.example/
          GET /purge/a/feed/?x=1 => url n.example/a/feed/?x=1
          GET /purge/a/* => prefix n.example/a/
          PURGE /purgeall => everything
          # Ace Redis Cache
          PURGE ^/a\\-b/?(\\?.*)?$ => url n.example/a-b, prefix n.example/a-b?, url n.example/a-b/, prefix n.example/a-b/?
          PURGE ^/?(\\?.*)?$ => url n.example/, prefix n.example/?
          PURGE . => host n.example
          PURGE ^/news/ => prefix n.example/news/
          PURGE ^/a\\.html$ => url n.example/a.html
          PURGE ^/a$|^/b$ => pattern n.example ^/a$|^/b$
          PURGE ^/%C3%A9/é/\\d{4}/\\d{2} => pattern n.example ^/%c3%a9/%c3%a9/\\d{4}/\\d{2}
          # Drupal
          BAN / ; Purge-Cache-Tags: node:1|config:system.site => tag node:1, tag config:system.site
          BAN / ; Cache-Tags: media:3918 media_list => tag media:3918, tag media_list
          BAN / ; Cache-Tags: (^|\\s)node:1(\\s|$)|\\bnode_list\\b => tag node:1, tag node_list
          BAN / ; Cache-Tags: a ; cache-tags: b => tag a, tag b
          BAN / ; Cache-Tags: node:.* => everything
          BAN / ; Cache-Tags: node:(1|2) => everything
          BAN / ; Cache-Tags: (node|user):1 => everything
          BAN / ; Cache-Tags: node:\\d => everything
          BAN /.*news.* => prefix n.example/.*news, pattern n.example /.*news.*
          PURGE /a/[0-9]{4}/.* => prefix n.example/a/[0-9]{4}/, pattern n.example /a/[0-9]{4}/.*
          PURGE /a/?.* => prefix n.example/a/?, pattern n.example /a/?.*
          PURGE /posts?/.* => prefix n.example/posts?/, pattern n.example /posts?/.*
          PURGE /20../.* => prefix n.example/20../, pattern n.example /20../.*
          BAN /news/.* => prefix n.example/news/, pattern n.example /news/.*
          BAN /a(/.* => prefix n.example/a(/
          # FOSHttpCache
          BAN / ; X-Url: ^/a ; X-Url: ^/b => prefix /a, prefix /b
          BAN / ; X-Host: ^a$ ; X-Host: ^b$ => host a, host b
          BAN / ; X-Cache-Tags: (^|,)(post\\-1|a\\.b)(,|$) ; X-Host: .* ; X-Url: .* => tag post-1, tag a.b
          BAN / ; X-Cache-Tags: (post\\-1|b)(,.+)?$ => tag post-1, tag b
          BAN / ; X-Cache-Tags: ((^|,)a(,|$))|((^|,)b(,|$)) => tag a, tag b
          BAN / ; X-Url: ^/news ; X-Host: ^(a.example|b\\.example)$ => prefix a.example/news, prefix b.example/news
          BAN / ; X-Url: \\.png$ ; X-Host: example => pattern \\.png$
          BAN / ; X-Url: .* ; X-Host: .* ; X-Content-Type: image => prefix /
          PURGEKEYS / ; xkey-purge: a b,c* => tag a, tag b, tag c*
          PURGEKEYS / ; xkey-softpurge: a => soft tag a
          # Magento
          PURGE / ; X-Magento-Tags-Pattern: ((^|,)cat_p_1(,|$))|((^|,)cms_b(,|$)) => tag cat_p_1, tag cms_b
          PURGE / ; X-Magento-Tags-Pattern: .* ; X-Magento-Purge-Soft: 1 => everything
          # Headers that do not say what to purge
          PURGE /a ; X-VC-Purge-Key: s ; Fastly-Soft-Purge: 1 ; X-Api-Key: k ; Content-Length: 0 => url n.example/a
          # Text that is not ASCII
          PURGEKEYS / ; xkey-purge: café 東京 => tag café, tag 東京
          BAN / ; Cache-Tags: café|東\u3000京 => tag café, tag 東\u3000京
          BAN / ; X-Url: ^/café/ => prefix /caf%c3%a9/
          PURGEKEYS / ; xkey-softpurge: a ; xkey-purge: b => tag b, tag a
          """)
  void eachPluginIsUnderstood(String request, String meaning) {
    assertThat(Keys.shown(parse(request))).isEqualTo(meaning);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          PURGE / ; X-Purge-Method: tags => needs an X-Cache-Tags-Pattern
          PURGE / ; X-Purge-Method: fuzzy => must be default
          BAN / ; Cache-Tags: => is empty
          PURGE / ; Surrogate-Key: a => does not understand the header Surrogate-Key
          PURGE / ; xkey: a => the header xkey
          PURGE / ; Cache-Tag: a => the header Cache-Tag
          PURGE / ; X-LiteSpeed-Purge: tag=a => the header X-LiteSpeed-Purge
          PURGE / ; X-VC-Purge-Method: regex => the header X-VC-Purge-Method
          PURGE / ; X-Url: ^/a => the header X-Url on PURGE
          PURGE / ; X-Pool: a => the header X-Pool
          BAN / ; X-Ban-Url: ^/a => the header X-Ban-Url
          BAN / ; Cache-Tags: a ; X-Invalidate-Pattern: b => the header X-Invalidate-Pattern
          GET /purge/ ; X-Cache-Tags: a => the header X-Cache-Tags on GET
          PURGE / ; Content-Length: 14 => takes no body
          PURGEKEYS / => needs an xkey-purge
          BAN / ; X-Host: ^(a::)$ => host with a colon
          PURGE ^/a( => not valid
          PURGE /(?<=a)\\.xml => not valid
          PURGE ^((a{1000}){1000}){1000} => too complex
          PURGE ^a{900}b{900} => too complex
          """)
  void badRequestsAreExplained(String request, String complaint) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> parse(request))
        .withMessageContaining(complaint);
  }

  @Test
  void aLongListOfTagsIsTakenWhole() {
    String tags =
        IntStream.range(0, 5_000).mapToObj(i -> "p-" + i).collect(Collectors.joining("|"));
    assertThat(parse("PURGE / ; X-Cache-Tags-Pattern: " + tags).targets()).hasSize(5_000);
  }

  @Test
  void onlyPurgesAreRecognised() {
    assertThat(Stream.of("PURGE", "BAN", "PURGEKEYS")).allMatch(PurgeDialects::isPurgeMethod);
    assertThat(Stream.of("GET", "DELETE", "purge")).noneMatch(PurgeDialects::isPurgeMethod);
    assertThat(PurgeDialects.isPurgePath("GET", "/purge/a")).isTrue();
    assertThat(PurgeDialects.isPurgePath("GET", "/purged-officials/")).isFalse();
    assertThat(PurgeDialects.isPurgePath("POST", "/purge/a")).isFalse();
  }
}
