package inlay.cli.crawl;

import inlay.blocks.page.Markers;
import inlay.blocks.page.Rewrites;
import inlay.blocks.page.Scanner;
import inlay.proxy.cache.MemoryBudget;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.fetch.Fetcher;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Transport;
import inlay.proxy.http.Url;
import inlay.proxy.metrics.Metrics;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import java.io.IOException;
import java.net.URI;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Asks the origin what a node would ask it on a miss, and judges the response as a node would. It
 * stores nothing.
 */
public final class DryRun implements AutoCloseable {
  private final Transport transport = Transport.open(1);
  private final CachePolicy policy;
  private final Fetcher fetcher;
  private final BlockingClient client;

  /** {@code token} signs the reader's address and scheme for the WordPress plugin. */
  public DryRun(OriginSettings settings, CachePolicy policy, String token, RequestPacer pacer) {
    var origin = new Origin(settings, transport, token, new Metrics());
    String urls = settings.urls().stream().map(URI::toString).collect(Collectors.joining(", "));
    this.policy = policy;
    var noBlocks = new Scanner(new Markers(Map.of()), Map.of(), Rewrites.NONE);
    this.fetcher =
        new Fetcher(
            origin, policy, noBlocks, new MemoryBudget(0), InstantSource.system(), Runnable::run);
    this.client =
        new BlockingClient("the origin " + urls, origin::sendOwn, pacer, settings.timeout());
  }

  public CachePolicy policy() {
    return policy;
  }

  /** An anonymous desktop request. */
  public RequestHead request(Url url) {
    return RequestHead.get(url, OriginRequestHeaders.anonymous(Device.DESKTOP));
  }

  public Decision decide(RequestHead request) {
    return policy.decide(request, System.currentTimeMillis());
  }

  /**
   * The fetch that would fill the cache for this reader. An unstored response's body is dropped.
   */
  public Fetched neutral(RequestHead reader, CacheKey key)
      throws IOException, InterruptedException {
    FetchResult result =
        client.await(
            () ->
                fetcher
                    .fetch(onLoop(reader), key, List.of(), Optional.empty())
                    .thenApply(DryRun::requireResponse));
    result.discard();
    if (result instanceof FetchResult.Unstored unstored) {
      return new Fetched(unstored.response().status(), unstored.response().headers(), result);
    }
    StoredResponse stored = ((FetchResult.Cacheable) result).response();
    return new Fetched(stored.status(), stored.headers(), result);
  }

  private static FetchResult requireResponse(FetchResult result) {
    if (result instanceof FetchResult.Failed failed) {
      throw failed.failure();
    }
    return result;
  }

  /** A result that has a response, with that response's status and headers. */
  public record Fetched(int status, Headers headers, FetchResult result) {}

  /** What this reader would get with no cache in the way. A body that is too large comes empty. */
  public BufferedResponse asSent(RequestHead reader) throws IOException, InterruptedException {
    OriginResponse response =
        client.send(onLoop(reader.withHeaders(OriginRequestHeaders.asSent(reader))));
    return new BufferedResponse(
        response.status(),
        response.headers(),
        client.decodedBody(response, policy.settings().maxSize()).orElse(new byte[0]));
  }

  /** Fetches a sitemap. */
  public BufferedResponse load(Url url, int limit) throws IOException, InterruptedException {
    return client.fetch(onLoop(request(url)), limit);
  }

  private Request onLoop(RequestHead head) {
    return Request.of(head, transport.loops().next());
  }

  public long requests() {
    return client.responses();
  }

  @Override
  public void close() {
    transport.close();
  }
}
