package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CharsetsTest {
  @ParameterizedTest
  @CsvSource({
    "Shift_JIS, 8740fbfc, ①髙",
    "x-sjis, 8740, ①",
    "EUC-JP, ada1fce2, ①髙",
    "ISO-2022-JP, 1b24422d211b2842, ①",
    "gb2312, e946, 镕",
    "euc-kr, 8c63, 똠",
    "ks_c_5601-1987, 8c63, 똠",
    "big5, f9d6a3e1, 碁€",
    "latin1, 9380, “€",
    "us-ascii, e9, é",
    "iso-8859-9, 80f0, €ğ",
    "tis-620, 85a1, …ก",
    "iso-8859-8-i, e0, א",
    "utf-16, 4100, A",
    "utf-32, c3a9, é",
    "latin1, feff00e9, é",
    "latin1, efbbbfc3a9, é"
  })
  void aLabelMeansWhatItDoesInBrowsers(String label, String hex, String text) {
    assertThat(Charsets.decode("text/html; charset=" + label, HexFormat.of().parseHex(hex)))
        .isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      value = {
        "<meta charset=' sjis'>",
        "<!-- <meta charset=utf-8> --><meta charset=bogus><meta charset=sjis>",
        "<meta name=a content='charset=utf-8'><meta http-equiv=Content-Type content='text/html;charset=sjis'>"
      })
  void theFirstRealDeclarationCounts(String head) {
    assertThat(Charsets.decode("text/html", (head + "\207@").getBytes(ISO_8859_1))).endsWith("①");
  }

  @ParameterizedTest
  @CsvSource({"shift_jis, ①¥, '\207@&#165;'", "latin1, “, '\223'", "utf-32, é, &#233;"})
  void fragmentsAreWrittenAsBrowsersReadThem(String label, String text, String bytes) {
    var charset = Charsets.forFragments("text/html; charset=" + label, "");
    assertThat(Markup.ofBytes(Charsets.encode(text, charset))).isEqualTo(bytes);
  }
}
