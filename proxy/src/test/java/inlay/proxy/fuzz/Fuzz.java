package inlay.proxy.fuzz;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Jazzer's way in; {@code bench/fuzz} runs it. */
public final class Fuzz {
  static final Map<String, Supplier<Harness>> HARNESSES =
      Map.ofEntries(
          Map.entry("markers", MarkersHarness::new),
          Map.entry("esi", EsiHarness::new),
          Map.entry("chunks", ChunksHarness::new),
          Map.entry("codings", CodingsHarness::new),
          Map.entry("dictionary", DictionaryHarness::new),
          Map.entry("requests", RequestsHarness::new),
          Map.entry("keys", KeysHarness::new),
          Map.entry("directives", DirectivesHarness::new),
          Map.entry("answers", AnswersHarness::new),
          Map.entry("purges", PurgesHarness::new),
          Map.entry("stored", StoredHarness::new),
          Map.entry("state", StateHarness::new));

  private static Harness harness;

  private Fuzz() {}

  /** Takes a harness's name, and the corpus directory to put its seeds in. */
  public static void fuzzerInitialize(String[] arguments) throws IOException {
    harness = HARNESSES.get(arguments[0]).get();
    List<byte[]> seeds = harness.seeds();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(Path.of(arguments[1], "seed-" + i), seeds.get(i));
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    harness.check(input);
  }
}
