package inlay.blocks.dictionary;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class SharedTextTest {
  private static final List<String> TOKENS =
      List.of(
          "<p>",
          "</p>",
          "<a href=\"",
          "\">",
          "/",
          ";",
          ",",
          "\n",
          "\0",
          " ",
          "é",
          "word",
          "a".repeat(70));

  private static String text(Random random, int tokens) {
    return IntStream.range(0, tokens)
        .mapToObj(i -> TOKENS.get(random.nextInt(TOKENS.size())))
        .collect(Collectors.joining());
  }

  private static Supplier<byte[]> page(String text) {
    return () -> text.getBytes(UTF_8);
  }

  @Property(seed = "20270104", tries = 150)
  void aDictionaryHasNoPagesOwnTextAndItsPagesHaveAllOfIt(@ForAll long seed) {
    var random = new Random(seed);
    List<String> parts = Stream.generate(() -> text(random, random.nextInt(60))).limit(6).toList();
    List<Supplier<byte[]>> pages = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      String own = "#" + i + "#";
      pages.add(page(random.ints(5, 0, 6).mapToObj(parts::get).collect(Collectors.joining(own))));
    }

    byte[] dictionary = new SharedText(pages).toDictionary();

    assertThat(dictionary).asString(UTF_8).doesNotContainPattern("#\\d+#");
    assertThat(SharedText.pagesWithAllOf(dictionary, pages)).isPresent();
    List<Supplier<byte[]>> fewer = pages.subList(0, 8);
    byte[] narrowed = new SharedText(fewer).within(dictionary).toDictionary();
    assertThat(SharedText.pagesWithAllOf(narrowed, fewer)).isPresent();
  }

  @Test
  void aNameIsNotTakenToBeOnAPageThatHasOnlyItsParts() {
    String list = "<ul class=\"people-in-the-news\"><li>%s</li></ul><footer class=\"site-footer\">";
    byte[] dictionary =
        new SharedText(Collections.nCopies(8, page(list.formatted("Ann, Smith")))).toDictionary();

    assertThat(dictionary).asString(UTF_8).contains("Ann, Smith");
    assertThat(
            SharedText.pagesWithAllOf(
                dictionary,
                List.of(page(list.formatted("Ann, Jones")), page(list.formatted("Bob, Smith")))))
        .isEmpty();
  }

  @Test
  void aDictionaryStaysWithinItsLimit() {
    var random = new Random(1);
    String links =
        random.longs(90_000).mapToObj("<a id=%x>"::formatted).collect(Collectors.joining());

    byte[] dictionary = new SharedText(Collections.nCopies(2, page(links))).toDictionary();

    assertThat(dictionary.length)
        .isBetween(SharedText.MAX_DICTIONARY_BYTES * 9 / 10, SharedText.MAX_DICTIONARY_BYTES);
    assertThat(SharedText.pagesWithAllOf(dictionary, List.of(page(links)))).isPresent();
  }
}
