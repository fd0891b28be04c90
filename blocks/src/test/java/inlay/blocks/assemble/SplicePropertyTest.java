package inlay.blocks.assemble;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdInputStream;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.SiteDictionary;
import inlay.blocks.page.Template;
import inlay.blocks.store.Packed;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class SplicePropertyTest {
  private static final Scanner SCANNER =
      new Scanner(new Markers(Map.of("b", List.of("n"))), Map.of(), Rewrites.NONE);

  /**
   * Some of a page, then a marker and the fragment for it; with no fragment, the fallback shows.
   */
  record Stretch(byte[] text, String marker, byte[] fallback, byte[] fragment) {}

  @Property(seed = "20270102", tries = 300)
  void splicedGzipAndDczDecodeToThePlainAssembly(
      @ForAll("stretches") List<Stretch> stretches,
      @ForAll("text") byte[] tail,
      @ForAll boolean storedAsFrames)
      throws DataFormatException, IOException {
    var page = new ByteArrayOutputStream();
    var expected = new ByteArrayOutputStream();
    for (Stretch stretch : stretches) {
      List.of(
              stretch.text(),
              stretch.marker().getBytes(UTF_8),
              stretch.fallback(),
              "</LIVE-block >".getBytes(UTF_8))
          .forEach(page::writeBytes);
      expected.writeBytes(stretch.text());
      expected.writeBytes(stretch.fragment() == null ? stretch.fallback() : stretch.fragment());
    }
    page.writeBytes(tail);
    expected.writeBytes(tail);

    Template scanned =
        SCANNER
            .scan(new Scanner.Head("text/html", true, false, "http://a"), page.toByteArray())
            .orElseGet(() -> Template.of(Piece.deflate(page.toByteArray())));
    var packed = new Packed.Writer();
    var dictionary = new SiteDictionary(Arrays.copyOf(page.toByteArray(), 3_000));
    SiteDictionary storedWith = storedAsFrames ? dictionary : null;
    scanned.writeTo(packed, storedWith);
    Template template =
        Packed.read(1, packed.pack(1), in -> Template.readFrom(in, storedWith)).orElseThrow();
    assertThat(template.placeholders()).hasSameSizeAs(stretches);
    List<List<Piece>> fillings = new ArrayList<>();
    for (int i = 0; i < stretches.size(); i++) {
      byte[] fragment = stretches.get(i).fragment();
      fillings.add(
          List.of(
              fragment == null
                  ? template.placeholders().get(i).fallback()
                  : (i % 2 == 0 ? Piece.deflate(fragment) : Piece.secret(fragment))));
    }
    Assembly assembly = Assembly.of(template, fillings);

    assertThat(assembly.toBytes()).isEqualTo(expected.toByteArray());
    try (var dcz =
        new ZstdInputStream(new ByteArrayInputStream(assembly.dcz(dictionary).toBytes()))) {
      assertThat(dcz.setDict(dictionary.text()).readAllBytes()).isEqualTo(expected.toByteArray());
    }
    assertThat(assembly.plain().toBytes()).isEqualTo(expected.toByteArray());
    assertOneMember(assembly.gzip().toBytes(), expected.toByteArray());
  }

  private static void assertOneMember(byte[] gzip, byte[] expected) throws DataFormatException {
    assertThat(gzip).startsWith(0x1f, 0x8b, 8, 0);
    var inflater = new Inflater(true);
    inflater.setInput(gzip, 10, gzip.length - 10);
    byte[] inflated = new byte[expected.length + 1];
    assertThat(Arrays.copyOf(inflated, inflater.inflate(inflated))).isEqualTo(expected);
    assertThat(inflater.finished()).isTrue();
    assertThat(inflater.getRemaining()).as("nothing but the trailer follows").isEqualTo(8);
    inflater.end();
    var crc = new CRC32();
    crc.update(expected);
    ByteBuffer trailer = ByteBuffer.wrap(gzip, gzip.length - 8, 8).order(ByteOrder.LITTLE_ENDIAN);
    assertThat(trailer.getInt()).isEqualTo((int) crc.getValue());
    assertThat(trailer.getInt()).isEqualTo(expected.length);
  }

  @Provide
  Arbitrary<List<Stretch>> stretches() {
    Arbitrary<String> markers =
        Arbitraries.of(
            "<live-block name=\"b\">",
            "<LIVE-BLOCK\r\n n='é>' NAME=b >",
            "<live-block name=b n=1>");
    return Combinators.combine(text(), markers, text(), bytes().injectNull(0.2))
        .as(Stretch::new)
        .list()
        .ofMaxSize(8);
  }

  /** Any bytes that open no tag, and some markup that parsers treat specially. */
  @Provide
  Arbitrary<byte[]> text() {
    Arbitrary<String> markup =
        Arbitraries.of(
            "",
            "<p>",
            "</div>",
            "<table><tr>",
            "<b><i></b>",
            "\r\n",
            "<!-- <live-block name=b> -->",
            "<svg></svg>",
            "&amp");
    return Combinators.combine(bytes(), markup)
        .as((bytes, tags) -> (Markup.ofBytes(bytes).replace('<', ' ') + tags).getBytes(ISO_8859_1));
  }

  /** From empty to larger than deflate's window, and from repetitive to random. */
  private static Arbitrary<byte[]> bytes() {
    Arbitrary<Integer> sizes =
        Arbitraries.oneOf(
            Arbitraries.integers().between(0, 3),
            Arbitraries.integers().between(0, 500),
            Arbitraries.of(1, 40, 32_768, 65_536, 70_000));
    return Combinators.combine(sizes, Arbitraries.of(1, 4, 256), Arbitraries.longs())
        .as(
            (size, alphabet, seed) -> {
              var random = new Random(seed);
              byte[] bytes = new byte[size];
              for (int i = 0; i < size; i++) {
                bytes[i] = (byte) ('a' + random.nextInt(alphabet));
              }
              return bytes;
            });
  }
}
