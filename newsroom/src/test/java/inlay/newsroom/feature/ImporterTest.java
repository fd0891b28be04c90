package inlay.newsroom.feature;

import static inlay.proxy.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.http.Headers;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two nodes that import in turn, from a stand-in for WordPress's REST API. */
class ImporterTest extends OnBothStores {
  private final Set<String> published = new ConcurrentSkipListSet<>(Set.of("1"));
  private volatile Runnable afterListing = () -> {};
  private Importer here;
  private Importer there;

  @BeforeEach
  void twoNodes() {
    configure("blocks: { latest: { source: latest } }");
    here = new Importer(this::answer, List.of("posts"), newsroom.catalogue(), newsroom.writer());
    there =
        new Importer(
            this::answer, List.of("posts"), otherNewsroom.catalogue(), otherNewsroom.writer());
    takeTurn(here);
  }

  @Test
  void aPostThatCameAndWentDuringAnotherNodesTurnIsRemoved() {
    published.add("2");
    takeTurn(there);
    assertThat(ids("latest")).containsExactlyInAnyOrder("1", "2");

    published.remove("2");
    assertThat(takeTurn(here).removed()).isOne();
    assertThat(ids("latest")).containsExactly("1");
  }

  @Test
  void aPostThatAnotherNodeImportsMeanwhileStays() {
    published.add("2");
    takeTurn(there);
    // As if the second post came out just after this node was given the lists.
    published.remove("2");
    afterListing = () -> published.add("2");
    assertThat(takeTurn(here).removed()).isZero();
    assertThat(ids("latest")).containsExactlyInAnyOrder("1", "2");
  }

  @Test
  void aPostTakenDownBetweenItsReadingAndItsWritingDoesNotComeBack() {
    published.add("2");
    afterListing = () -> published.remove("2");
    takeTurn(there);
    assertThat(ids("latest")).containsExactly("1");
  }

  private static Importer.Progress takeTurn(Importer importer) {
    assertThat(importer.start(Importer.Extent.QUICK)).isTrue();
    Importer.Progress ended = eventually().until(importer::progress, run -> !run.running());
    assertThat(ended.error()).isEmpty();
    return ended;
  }

  private BufferedResponse answer(String query) {
    List<String> asked = List.of(query.replaceFirst(".*include=([^&]*).*", "$1").split(",", 0));
    List<String> ids =
        published.stream().filter(id -> !query.contains("include=") || asked.contains(id)).toList();
    // The last list of a quick run, and the only one of a whole run.
    if (query.contains("orderby=date") || query.contains("orderby=id")) {
      afterListing.run();
    }
    String post =
        """
        {"id":%s,"status":"publish","content":{"protected":false},"link":"https://news.test/%<s/",
         "title":{"rendered":"A story"},"date_gmt":"2026-01-01T00:00:00"}""";
    return new BufferedResponse(
        200,
        Headers.of("X-WP-Total", Integer.toString(ids.size()), "X-WP-TotalPages", "1"),
        ids.stream().map(post::formatted).collect(joining(",", "[", "]")).getBytes(UTF_8));
  }
}
