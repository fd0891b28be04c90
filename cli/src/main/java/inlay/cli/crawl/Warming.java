package inlay.cli.crawl;

import inlay.proxy.config.BadSettings;
import inlay.proxy.http.CacheStatus;
import inlay.proxy.http.Request;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.origin.OriginResponse;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.CachePolicy;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.OriginRequestHeaders;
import inlay.proxy.policy.Reason;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Asks a running node for pages, once for each copy that it keeps, and notes what it did with them.
 */
public final class Warming {
  /** The nearest cache adds the last member. */
  private static final Pattern OWN_STATUS = Pattern.compile("(?:^|,\\s*)inlay(;[^,]*)$");

  private static final Pattern DETAIL = Pattern.compile("detail=([\\w-]+)");

  private final NodeConnection node;
  private final BlockingClient client;
  private final CachePolicy policy;
  private final List<String> hosts;
  private final WarmSummary summary = new WarmSummary();

  public Warming(NodeConnection node, CachePolicy policy, List<String> hosts, RequestPacer pace) {
    this.node = node;
    this.client = node.client(pace);
    this.policy = policy;
    this.hosts = hosts;
  }

  /** Fetches a sitemap. */
  public BufferedResponse load(Url link, int limit) throws IOException, InterruptedException {
    return client.whole(node.request(link, OriginRequestHeaders.anonymous(Device.DESKTOP)), limit);
  }

  public WarmSummary run(List<Url> links, WorkerPool workers) throws InterruptedException {
    links.forEach(node::requireWayTo);
    workers.run("Warming", links, this::warm).ifPresent(summary::stopped);
    return summary;
  }

  private void warm(Url link) throws BlockingClient.Gone, InterruptedException {
    Set<Decision> copies = new HashSet<>();
    for (Device device : List.of(Device.DESKTOP, Device.PHONE)) {
      if (copies.add(decide(node.request(link, OriginRequestHeaders.anonymous(device))))) {
        follow(link, device);
      }
    }
    summary.tried();
  }

  private Decision decide(Request request) {
    return policy.decide(request.head(), System.currentTimeMillis());
  }

  private void follow(Url first, Device device) throws BlockingClient.Gone, InterruptedException {
    Set<Url> seen = new HashSet<>();
    try {
      for (Optional<Url> next = Optional.of(first);
          next.isPresent();
          next = ask(next.get(), device)) {
        if (!seen.add(next.get()) || seen.size() > Url.MAX_REDIRECTS + 1) {
          summary.failed(first, "it redirects without end; inlay check may say why");
          return;
        }
      }
    } catch (BlockingClient.Gone e) {
      throw e;
    } catch (IOException | BadSettings e) {
      summary.failed(
          first,
          String.valueOf(e.getMessage())
              .replaceFirst("^https://\\S+ ", "it redirects to https, but "));
    }
  }

  /** Gives the page on the same site, if any, that the answer sends the reader on to. */
  private Optional<Url> ask(Url link, Device device) throws IOException, InterruptedException {
    Request request = node.request(link, OriginRequestHeaders.anonymous(device));
    Decision decision = decide(request);
    if (!(decision instanceof CacheKey)) {
      // It could not be stored, and asking might log someone out or run cron.
      summary.notStored(link, explain(((Decision.Bypass) decision).reason().label()));
      return Optional.empty();
    }
    OriginResponse response = client.send(request);
    client.coded(response, policy.settings().maxSize());
    Optional<Url> onward = link.redirect(response.status(), response.headers());
    Optional<Url> followed = onward.filter(to -> link.sharesSite(to, hosts));
    if (onward.isPresent() && followed.isEmpty()) {
      summary.notStored(link, "it redirects to another site, " + onward.get().site());
    } else if (onward.isEmpty()) {
      note(link, response.status(), response.headers().text(CacheStatus.HEADER));
    }
    return followed;
  }

  private void note(Url link, int status, String cacheStatus) {
    Matcher own = OWN_STATUS.matcher(cacheStatus);
    if (!own.find()) {
      summary.failed(link, "the answer was not Inlay's; is --listen right?");
      return;
    }
    Matcher detail = DETAIL.matcher(own.group(1));
    String reason = detail.find() ? detail.group(1) : "";
    if (status == 421) {
      summary.failed(link, "its host is not in hosts");
    } else if (Cacheability.isFailure(status) || reason.startsWith("origin-")) {
      summary.failed(
          link,
          status < 400
              ? explain(reason) + ", and an old copy is being served"
              : "it answered " + status);
    } else if (status >= 400) {
      summary.notStored(link, "it answered " + status);
    } else if (!reason.isEmpty()) {
      summary.notStored(link, explain(reason));
    } else {
      summary.cached(own.group(1).contains("; stored"));
    }
  }

  private static String explain(String label) {
    return Stream.of(Reason.values())
        .filter(reason -> reason.label().equals(label))
        .findAny()
        .map(reason -> reason.meaning() + " (" + label + ")")
        .orElse(label);
  }
}
