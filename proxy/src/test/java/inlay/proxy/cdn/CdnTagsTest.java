package inlay.proxy.cdn;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.blocks.page.BlockRef;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.http.Headers;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CdnTagsTest {
  private static final CdnTags TAGS = new CdnTags("news");

  private static boolean reaches(Target target, String host, String path, String... tags) {
    List<String> carried =
        TAGS.forResponse(TAGS.of(new PurgeSubject(host, path, List.of(tags))), 100);
    return !Collections.disjoint(carried, TAGS.forPurge(Purge.hard(List.of(target))));
  }

  @Test
  void everyPurgeThatMatchesAUrlSharesATagWithIt() {
    var random = new Random(1);
    for (int i = 0; i < 300; i++) {
      String path =
          "/"
              + random
                  .ints(random.nextInt(14), 0, 7)
                  .mapToObj(at -> "ab///?=".substring(at, at + 1))
                  .collect(Collectors.joining());
      for (String host : List.of("news.example", "")) {
        List<Target> matching = new ArrayList<>();
        matching.add(new Target.ExactUrl(host, path));
        matching.add(new Target.ExactUrl(host, path.split("\\?", 2)[0]));
        matching.add(new Target.Pattern(host, ".$"));
        for (int end = 0; end <= path.length(); end++) {
          matching.add(new Target.Prefix(host, path.substring(0, end)));
          matching.add(
              new Target.Pattern(host, "^" + path.substring(0, end).replace("?", "\\?") + ".?"));
        }
        matching.addAll(List.of(new Target.Host("news.example"), new Target.Everything()));
        assertThat(matching).as(path).allMatch(target -> reaches(target, "news.example", path));
      }
    }
  }

  @Test
  void otherPagesAreLeftAlone() {
    assertThat(
            List.of(
                new Target.Tag("post-1"),
                new Target.Tag("POST-12"),
                new Target.ExactUrl("", "/"),
                new Target.ExactUrl("", "/2026/03/a/?page=2"),
                new Target.ExactUrl("sport.example", "/2026/03/a/"),
                new Target.Prefix("", "/2026/04/"),
                new Target.Host("sport.example")))
        .noneMatch(target -> reaches(target, "news.example", "/2026/03/a/", "post-12"));
  }

  @Test
  void aPageWithTooManyTagsIsReachedByAnyPurgeOrPush() {
    List<String> names = IntStream.range(0, 500).mapToObj(n -> "post-" + n).toList();
    List<String> carried =
        TAGS.forResponse(TAGS.of(PurgeSubject.tagged(names)), BunnyApi.HEADERS.maxTags());

    assertThat(carried)
        .containsAnyElementsOf(TAGS.forPurge(Purge.tags(List.of("post-499"))))
        .containsAnyElementsOf(TAGS.forPush(new BlockRef("odds", Map.of(), "")));
  }

  @Test
  void asManyTagsAsBunnyIsGivenFitItsHeader() {
    int most = BunnyApi.HEADERS.maxTags();
    List<String> names = IntStream.range(1, most).mapToObj(n -> "post-" + n).toList();
    List<String> carried = TAGS.forResponse(TAGS.of(PurgeSubject.tagged(names)), most);

    assertThat(carried).hasSize(most);
    assertThat(BunnyApi.HEADERS.tagged(Headers.NONE, carried).text("CDN-Tag"))
        .hasSizeLessThanOrEqualTo(1_024);
  }
}
