package inlay.proxy.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.fragment.Push;
import inlay.blocks.fragment.PushResult;
import inlay.blocks.fragment.PushedBlock;
import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Charsets;
import inlay.blocks.page.Markers;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Response;
import inlay.proxy.policy.ResponseHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * {@code PUT} and {@code DELETE /blocks/NAME}.
 *
 * @param afterEach awaited before each answer. That includes a 409, which may be for the retry of a
 *     push whose node died before this step
 */
public record PushEndpoints(
    Map<String, Block> blocks, Function<BlockRef, CompletableFuture<?>> afterEach) {
  public List<Route> routes() {
    return List.of(
        Route.guarded("PUT", "/blocks/*", Fragment.MAX_BYTES, this::put),
        Route.guarded(
            "DELETE",
            "/blocks/*",
            0,
            call -> change(call, (block, ref) -> block.delete(ref, version(call)))));
  }

  private CompletableFuture<Response> put(Call call) {
    HttpHeaders headers = call.request().headers();
    if (headers.contains(HttpHeaderNames.CONTENT_ENCODING)) {
      return completedFuture(Json.error(415, "expected HTML with no Content-Encoding"));
    }
    String html = Charsets.decode(headers.get(HttpHeaderNames.CONTENT_TYPE, ""), call.body());
    List<String> tags =
        ResponseHeaders.tags(
            Headers.of("Surrogate-Key", String.join(" ", headers.getAll("Surrogate-Key"))));
    if (!tags.isEmpty() && call.rest().equalsIgnoreCase(Markers.BANNER)) {
      throw new IllegalArgumentException(
          "the banner takes no Surrogate-Key; withdraw it with DELETE");
    }
    long from = time(call, "Inlay-From").orElse(0);
    long until = time(call, "Inlay-Until").orElse(Long.MAX_VALUE);
    if (until <= from) {
      throw new IllegalArgumentException("Inlay-Until: expected a time after Inlay-From");
    }
    var push = new Push(html, tags, version(call), from, until);
    return change(call, (block, ref) -> block.push(ref, push));
  }

  /** In epoch milliseconds. */
  private static OptionalLong time(Call call, String header) {
    String seconds = call.request().header(header);
    if (seconds != null && !seconds.matches("\\d{1,11}")) {
      throw new IllegalArgumentException(header + ": expected whole seconds since 1970");
    }
    return seconds == null ? OptionalLong.empty() : OptionalLong.of(1000 * Long.parseLong(seconds));
  }

  private CompletableFuture<Response> change(
      Call call, BiFunction<PushedBlock, BlockRef, CompletableFuture<PushResult>> change) {
    String name = call.rest().toLowerCase(Locale.ROOT);
    if (!(blocks.get(name) instanceof PushedBlock block)) {
      return completedFuture(Json.error(404, "no block named " + name + " has \"source: pushed\""));
    }
    Map<String, String> params = call.params();
    params.forEach(
        (param, value) -> {
          if (!block.params().contains(param)) {
            throw new IllegalArgumentException(
                "unknown parameter " + param + "; this block takes " + block.params());
          }
          if (!BlockRef.isParamValue(value)) {
            throw new IllegalArgumentException(
                param
                    + ": expected at most "
                    + BlockRef.MAX_PARAM_LENGTH
                    + " characters, and no control character");
          }
        });
    params.values().removeIf(String::isEmpty);
    var ref = new BlockRef(name, params, "");
    return change
        .apply(block, ref)
        .thenCompose(result -> afterEach.apply(ref).thenApply(done -> response(result, ref)));
  }

  private static Response response(PushResult result, BlockRef ref) {
    if (result instanceof PushResult.NotStored failed) {
      return Json.error(503, "not stored; send it again: " + failed.reason());
    }
    if (result instanceof PushResult.Queued queued) {
      return Json.error(
          503, "shown and kept on this node, until Redis takes it: " + queued.reason());
    }
    return result instanceof PushResult.Outdated
        ? Json.error(409, "a push with the same or a higher Inlay-Version is already stored")
        : Json.response(200, Map.of("block", ref.key()));
  }

  private static OptionalLong version(Call call) {
    String version = call.request().header("Inlay-Version");
    if (version != null && !version.matches("\\d{1,18}")) {
      throw new IllegalArgumentException(
          "Inlay-Version: expected a whole number of up to 18 digits");
    }
    return version == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(version));
  }
}
