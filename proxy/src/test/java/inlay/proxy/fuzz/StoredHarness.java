package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import inlay.blocks.dictionary.DictionaryLists;
import inlay.blocks.fragment.StoredFragments;
import inlay.blocks.page.Markers;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import inlay.proxy.cache.PackedPages;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.StoredPurges;
import inlay.proxy.purge.Target;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What Inlay reads back from Redis and from disk. Input is tried bare and inside a sound envelope,
 * whose checksum would otherwise keep every mutation from the parser.
 */
final class StoredHarness implements Harness {
  @Override
  public List<byte[]> seeds() {
    var scanner = new Scanner(new Markers(Map.of("odds", List.of("m"))), Map.of(), Rewrites.NONE);
    var response =
        new StoredResponse(
            200,
            Headers.of("Content-Type", "text/html", "ETag", "\"a\""),
            new Variant(List.of("a"), Headers.of("a", "b")),
            Templates.scan(scanner, "a<live-block name=odds m=1>b</live-block>c", false)
                .orElseThrow(),
            new Freshness(1, 2, 3, 4, 5, true),
            List.of("post-1"));
    byte[] page = PackedPages.pack(response, false);
    byte[] purge =
        StoredPurges.encode(
            new Purge(
                List.of(
                    new Target.ExactUrl("a", "/b"),
                    new Target.Tag("c"),
                    new Target.Prefix("", "/d"),
                    new Target.Host("e"),
                    new Target.Pattern("f", "g+")),
                Purge.Strength.SOFT));
    return List.of(
        page,
        opened(page),
        opened(PackedPages.pack(response, true)),
        opened(StoredFragments.sample()),
        opened(DictionaryLists.sample()),
        purge);
  }

  @Override
  public void check(byte[] input) {
    checkValue(input, PackedPages::repack);
    checkValue(enveloped(PackedPages.FORMAT, input), PackedPages::repack);
    checkValue(input, StoredFragments::repack);
    checkValue(enveloped(1, input), StoredFragments::repack);
    checkValue(enveloped(1, input), DictionaryLists::repack);
    checkPurge(input);
  }

  private static void checkValue(byte[] value, Function<byte[], Optional<byte[]>> repack) {
    Optional<byte[]> read = repack.apply(value);
    if (read.isEmpty()) {
      return;
    }
    byte[] sound = read.get();
    byte[] again = repack.apply(sound).orElseThrow();
    require(opened(again).length == opened(sound).length, "what was read survives being written");
    byte[] damaged = sound.clone();
    damaged[Math.floorMod(Arrays.hashCode(value), damaged.length)] ^= 4;
    require(
        repack.apply(damaged).map(same -> Arrays.equals(same, again)).orElse(true),
        "a damaged value is a miss");
    require(repack.apply(Arrays.copyOf(sound, sound.length - 1)).isEmpty(), "so is a cut one");
  }

  private static void checkPurge(byte[] input) {
    StoredPurges.repack(input)
        .ifPresent(
            entry ->
                require(
                    Arrays.equals(StoredPurges.repack(entry).orElseThrow(), entry),
                    "a pending purge survives a second restart"));
  }

  private static byte[] enveloped(int format, byte[] plain) {
    try (var zstd = new ZstdCompressCtx()) {
      byte[] frame = zstd.setLevel(1).setChecksum(true).compress(plain);
      return ByteBuffer.allocate(1 + frame.length).put((byte) format).put(frame).array();
    }
  }

  private static byte[] opened(byte[] value) {
    byte[] frame = Arrays.copyOfRange(value, 1, value.length);
    return Zstd.decompress(frame, (int) Zstd.getFrameContentSize(frame));
  }
}
