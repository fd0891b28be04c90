package inlay.proxy.site;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.fasterxml.jackson.databind.JsonNode;
import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.RenderRequest;
import inlay.blocks.fragment.Rendered;
import inlay.blocks.fragment.Source;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.UnknownMarkers;
import inlay.blocks.store.ClockDeadline;
import inlay.blocks.store.Failures;
import inlay.proxy.admin.Call;
import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.http.JsonBody;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Tells a CMS's editor which blocks there are, and what one of them shows now.
 *
 * @param sources has one for each block that is not pushed
 */
record BlockEndpoints(
    Settings settings,
    Map<String, Block> blocks,
    Map<String, Source> sources,
    InstantSource clock) {
  private static final int MAX_BODY = 16 << 10;

  /** Less than the WordPress plugin waits, so that its user learns the cause. */
  private static final long DEADLINE_MILLIS = 2_500;

  record Described(
      String name, String source, List<String> params, Map<String, List<String>> choices) {}

  Route previewRoute() {
    return Route.guarded(
        "POST",
        "/preview",
        MAX_BODY,
        call -> preview(call).thenApply(answer -> Json.response(200, answer)));
  }

  List<Described> describeAll() {
    return settings.blocks().stream().map(this::describe).toList();
  }

  private Described describe(BlockSettings block) {
    Source source = sources.get(block.name());
    return new Described(
        block.name(),
        block.source(),
        requireNonNull(blocks.get(block.name())).params(),
        source == null ? Map.of() : source.choices());
  }

  /** Gives either {@code html}, or the {@code problem} for which a page shows the fallback. */
  private CompletableFuture<Map<String, String>> preview(Call call) {
    JsonNode marker = marker(call);
    String name = marker.path("name").asText().strip().toLowerCase(Locale.ROOT);
    Block block = blocks.get(name);
    if (block == null) {
      return completedFuture(Map.of("problem", UnknownMarkers.cause(blocks.keySet())));
    }
    Map<String, String> params = new HashMap<>();
    block.params().forEach(param -> params.put(param, marker.path("params").path(param).asText()));
    params.values().removeIf(String::isEmpty);
    if (!params.values().stream().allMatch(BlockRef::isParamValue)) {
      return completedFuture(Map.of("problem", "a value is too long, or has a control character"));
    }
    var ref = new BlockRef(name, params, marker.path("site").asText());
    Source source = sources.get(name);
    if (source == null) {
      return block
          .preview(ref)
          .thenApply(
              pushed ->
                  pushed.isNone()
                      ? Map.of("problem", "nothing is pushed to it at present")
                      : Map.of("html", pushed.html()));
    }
    return ClockDeadline.in(DEADLINE_MILLIS, clock)
        .orFail(completedFuture(ref).thenCompose(same -> render(source, ref)))
        .handle(
            (made, failure) ->
                failure == null
                    ? Map.of("html", made.html())
                    : Map.of("problem", Failures.reason(failure)));
  }

  /** Asks the source itself, since a {@link Block} hides why a render failed. */
  private CompletableFuture<Rendered> render(Source source, BlockRef ref) {
    long now = clock.millis();
    Instant slotStart = Instant.ofEpochMilli(now - now % source.slot(ref.params()).toMillis());
    var request = new RenderRequest(ref.params(), source.perSite() ? ref.site() : "", slotStart);
    return source.mode(request).thenCompose(mode -> source.render(request, mode));
  }

  private static JsonNode marker(Call call) {
    JsonNode marker = JsonBody.read(call.body());
    if (!marker.path("name").isTextual()
        || !marker.path("site").asText().matches("https?://[^/?#\\s]+")) {
      throw new IllegalArgumentException(
          "expected JSON such as {\"name\": \"latest\", \"params\": {\"tag\": \"golf\"},"
              + " \"site\": \"https://news.example\"}");
    }
    return marker;
  }
}
