package inlay.proxy.cdn;

import inlay.proxy.http.CacheStatus;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Purges by xkey in one Varnish, whose VCL takes PURGEKEYS as conf/varnish.vcl does. */
record VarnishApi(ApiClient client) implements PurgeApi {
  /** Varnish takes header lines of 8 KB, in either direction. */
  private static final int MAX_TAGS = HeaderDialect.tagsIn(8_000);

  static final HeaderDialect HEADERS =
      new HeaderDialect("xkey", MAX_TAGS, HeaderDialect.CACHE_CONTROL, true);
  static final CallLimits LIMITS = new CallLimits(MAX_TAGS, 200, 6_000, false, 1_000);

  @Override
  public String name() {
    return "Varnish " + client.server();
  }

  @Override
  public CompletableFuture<CallResult> purge(List<String> tags) {
    return client
        .send(
            client
                .request("/")
                .method("PURGEKEYS", HttpRequest.BodyPublishers.noBody())
                .header("xkey-purge", String.join(" ", tags)))
        .thenApply(this::result);
  }

  /**
   * Varnish passes a method that its VCL does not know to the backend, and Inlay takes this one.
   */
  private CallResult result(ApiClient.Reply reply) {
    if (CacheStatus.parse(reply.headers().firstValue(CacheStatus.HEADER).orElse("")).isPresent()) {
      return CallResult.failed("PURGEKEYS was answered by Inlay; Varnish's VCL must handle it");
    }
    // Older manuals of xkey answer so if no page has a tag. Another 404 may mean an unknown host.
    boolean noSuchPage = reply.status() == 404 && reply.body().contains("Key not found");
    return reply.status() / 100 == 2 || noSuchPage
        ? CallResult.ACCEPTED
        : client.refusal(
            reply, reply.status() == 403 ? "this node's address may not purge there" : "");
  }
}
