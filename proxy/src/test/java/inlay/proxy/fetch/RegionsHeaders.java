package inlay.proxy.fetch;

import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Opens {@link RegionsHeader} to the fuzzer. */
public final class RegionsHeaders {
  private RegionsHeaders() {}

  /** Nothing if the header is refused. {@code scan} makes the response, given the boundaries. */
  public static Optional<StoredResponse> apply(
      String header, byte[] body, Function<List<Integer>, StoredResponse> scan) {
    return RegionsHeader.read(Headers.of(RegionsHeader.NAME, header))
        .map(regions -> regions.addTo(scan.apply(regions.boundariesIn(body))));
  }
}
