package inlay.proxy.scenario;

import static inlay.proxy.scenario.DictionaryScenario.download;
import static inlay.proxy.scenario.DictionaryScenario.markup;
import static inlay.proxy.scenario.DictionaryScenario.readStories;
import static inlay.proxy.testing.RawOrigin.html;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import inlay.proxy.scenario.DictionaryScenario.Held;
import inlay.proxy.testing.Answer;
import inlay.proxy.testing.RawOrigin;
import java.util.List;
import org.junit.jupiter.api.Test;

class DictionaryForMembersTest extends MemberScenario {
  @Test
  void membersTextIsNotInTheDictionaryAndTheirValuesAreCompressedWithoutIt() {
    String theme = markup(1, 60);
    String paid = markup(2, 9);
    // The dictionary has one member's values, as it would after a right guess at them.
    origin.otherwise(request -> RawOrigin.page(theme + own("cyd") + request.target()));
    startForMembers();
    for (int i = 0; i < 60; i++) {
      publish("/paid-" + i, reader -> theme + paid);
      share("/paid-" + i);
    }
    readStories(inlay);

    Held dictionary = download(inlay);
    assertThat(dictionary.toString())
        .contains(theme, own("cyd"))
        .doesNotContain(markup(2, 1), "ann", "bob");
    // More reads than make a page hot, so that a whole copy would be due.
    for (int i = 0; i < 10; i++) {
      for (String reader : List.of("ann", "cyd")) {
        Answer page = inlay.get("/paid-0", dictionary.headers(cookie(reader)));
        assertThat(dictionary.decode(page)).isEqualTo(html(own(reader) + theme + paid));
        assertThat(page.headers().tokens("Cache-Control")).contains("private", "no-store");
        assertThat(new String(page.raw(), ISO_8859_1))
            .contains(
                frameWithNoDictionary(greeting(reader)), frameWithNoDictionary(nonce(reader)));
      }
    }
    assertThat(origin.fetches("/paid-0")).isEqualTo(2);
  }

  private static String frameWithNoDictionary(String value) {
    return new String(Zstd.compress(value.getBytes(UTF_8)), ISO_8859_1);
  }
}
