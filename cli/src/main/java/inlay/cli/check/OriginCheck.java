package inlay.cli.check;

import static java.util.Objects.requireNonNull;

import inlay.cli.crawl.BlockingClient;
import inlay.cli.crawl.DryRun;
import inlay.proxy.config.Units;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.Reason;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.status.Advice;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Follows a reader to the home page on one of the origin's servers, and says what would go wrong on
 * the way.
 */
public record OriginCheck(
    URI url, DryRun origin, ServerSettings server, StreamCheck streams, Checklist list) {

  public void run(List<Url> homes) throws InterruptedException {
    try {
      for (Url home : homes) {
        follow(home);
      }
    } catch (BlockingClient.Unreachable e) {
      fail(requireNonNull(e.getCause()));
    } catch (IOException e) {
      fail(e);
    }
  }

  private void follow(Url home) throws IOException, InterruptedException {
    List<Url> chain = new ArrayList<>(List.of(home));
    while (true) {
      Url current = chain.get(chain.size() - 1);
      RequestHead request = origin.request(current);
      Decision decision = origin.decide(request);
      if (decision instanceof Decision.Bypass bypass) {
        list.warn(
            describe(chain) + " bypasses the cache: " + bypass.reason().meaning(),
            Advice.fix(bypass.reason())
                + (bypass.culprit().isEmpty() ? "" : " (" + bypass.culprit() + ")"));
        origin.load(home, origin.policy().settings().maxSize());
        return;
      }
      DryRun.Fetched result = origin.neutral(request, (CacheKey) decision);
      Optional<Url> next = current.redirect(result.status(), result.headers());
      if (next.isEmpty()) {
        judge(describe(chain), result);
        streams.checkPolicy(describe(chain), current, result.headers());
        return;
      }
      boolean loop = chain.contains(next.get()) || chain.size() > Url.MAX_REDIRECTS;
      chain.add(next.get());
      if (loop) {
        list.fail(describe(chain) + " is a redirect loop", fixForLoop(current, next.get()));
        return;
      }
      if (!reachesThisNode(chain, current, next.get())) {
        return;
      }
    }
  }

  /** Whether a reader who follows the redirect reaches this node as the origin means them to. */
  private boolean reachesThisNode(List<Url> chain, Url from, Url to) {
    String address =
        "Set the site's address in the CMS (WordPress: WP_HOME and WP_SITEURL) to the one that readers use";
    if (!to.host().equals(from.host()) && to.site().equals(Url.parse(url.toString()).site())) {
      list.warn(
          describe(chain) + " sends readers past Inlay, to the origin's own address",
          address + ", and name that with --url.");
    } else if (!server.hosts().isEmpty() && !to.isAmong(server.hosts())) {
      list.warn(
          describe(chain) + " leads to a host that this node would refuse",
          address + ", or add " + to.host() + " to hosts.");
    } else if (to.isSecure() && !from.isSecure() && !server.knowsHttps()) {
      list.fail(
          describe(chain)
              + " will be a redirect loop, since this node takes every request for http",
          "Add the address of the TLS terminator in front of Inlay to trusted-proxies, or set tls.");
    } else if (server.redirect().turnsAway(to)
        && !server.redirect().turnsAway(from)
        && to.target().equals(from.target())) {
      list.fail(
          describe(chain)
              + " will be a redirect loop, since the setting redirect sends readers back",
          address + ".");
    } else {
      return true;
    }
    return false;
  }

  private String describe(List<Url> chain) {
    return "origin "
        + url
        + ": "
        + chain.stream().map(Url::toString).collect(Collectors.joining(" -> "));
  }

  private void judge(String page, DryRun.Fetched fetched) {
    if (Cacheability.isFailure(fetched.status())) {
      list.fail(page + " answers " + fetched.status(), "The origin's error log should say why.");
    } else if (fetched.status() >= 400) {
      list.warn(
          page + " answers " + fetched.status(),
          "Check that the origin serves this host to anyone. Name the site's public address in hosts, or with --url.");
    } else if (fetched.result() instanceof FetchResult.Unstored refused) {
      list.warn(
          page + " is not stored: " + refused.reason().meaning(), fix(refused.reason(), fetched));
    } else {
      var freshness = ((FetchResult.Cacheable) fetched.result()).response().freshness();
      long seconds =
          Math.max(0, Math.round((freshness.expiresAt() - freshness.fetchedAt()) / 1000.0));
      if (seconds == 0) {
        list.warn(
            page + " is stored, but the origin is asked again for every reader",
            fix(Reason.EXPIRED, fetched));
      } else {
        list.ok(page + " is stored for " + Units.show(Duration.ofSeconds(seconds)));
      }
      if (origin.policy().variesBy(fetched.headers()).contains("user-agent")) {
        list.warn(
            page + " has Vary: User-Agent, so each release of each browser needs its own copy",
            "Take that out at the origin, or list it under pages.ignore-vary; Inlay keeps phones apart by itself.");
      }
    }
  }

  private static String fixForLoop(Url from, Url to) {
    if (!from.host().equals(to.host())) {
      return "Two parts of the site disagree about its host. Make the web server's redirect match the address in the CMS.";
    }
    if (from.equals(to) && to.isSecure()) {
      return "The origin ignores X-Forwarded-Proto, and takes https for http. Install Inlay's WordPress plugin, have the origin believe that header, or give origin as https://.";
    }
    return from.scheme().equals(to.scheme())
        ? "The origin may be waiting for a cookie, or for another Host than the reader's. See its redirect rules."
        : "Two parts of the site disagree about http and https. Make the web server's redirect match the address in the CMS.";
  }

  private static String fix(Reason reason, DryRun.Fetched fetched) {
    return Advice.fix(reason)
        + " It sent status "
        + fetched.status()
        + Advice.evidence(fetched.headers()).stream()
            .map(line -> " | " + line)
            .collect(Collectors.joining());
  }

  private void fail(IOException failure) {
    String why = String.valueOf(failure.getMessage());
    list.fail("origin " + url + ": " + why, fixForFailure(why));
  }

  private String fixForFailure(String why) {
    if (why.matches("(?is).*(subject alternative|No name matching).*")) {
      return "Its certificate is for another name. Give origin by a name that the certificate has.";
    }
    if (why.matches("(?is).*(NotAfter|NotBefore|expired).*")) {
      return "Its certificate is out of date. Renew it, or correct this machine's clock.";
    }
    if (why.matches("(?is).*(certif|PKIX).*")) {
      return "Its certificate is not trusted. Set upstream.ca to the authority that signed it, or have it send its whole chain.";
    }
    if (why.matches("(?is).*(SSL|TLS).*")) {
      return "TLS failed. If that port speaks plain HTTP, give origin as http://.";
    }
    return "Check that the site's web server runs at that address and port"
        + (url.getScheme().equals("http") ? ", and speaks plain HTTP there." : ".");
  }
}
