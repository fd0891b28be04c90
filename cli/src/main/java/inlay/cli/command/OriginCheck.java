package inlay.cli.command;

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
record OriginCheck(URI url, DryRun origin, ServerSettings server, Checklist list) {
  /** Whether any request can reach the node as one for https. */
  static boolean knowsHttps(ServerSettings server) {
    return server.tls().isPresent() || !server.trustedProxies().ranges().isEmpty();
  }

  void run(List<Url> homes) throws InterruptedException {
    try {
      for (Url home : homes) {
        follow(home);
      }
    } catch (IOException e) {
      String why =
          String.valueOf(e.getMessage()).replaceFirst("^cannot reach the origin \\S+ ", "");
      list.fail("origin " + url + ": " + why, fixForFailure(why));
    }
  }

  private void follow(Url home) throws IOException, InterruptedException {
    List<Url> way = new ArrayList<>(List.of(home));
    while (true) {
      Url link = way.get(way.size() - 1);
      RequestHead request = origin.request(link);
      Decision decision = origin.decide(request);
      if (decision instanceof Decision.Bypass bypass) {
        list.warn(
            say(way) + " bypasses the cache: " + bypass.reason().meaning(),
            "Nothing is stored for it until that changes (" + bypass.culprit() + ").");
        origin.load(home, origin.policy().settings().maxSize());
        return;
      }
      DryRun.Fetched result = origin.neutral(request, (CacheKey) decision);
      Optional<Url> next = link.redirect(result.status(), result.headers());
      if (next.isEmpty()) {
        judge(say(way), link, result);
        return;
      }
      boolean loop = way.contains(next.get()) || way.size() > Url.MAX_REDIRECTS;
      way.add(next.get());
      if (loop) {
        list.fail(say(way) + " is a redirect loop", fixForLoop(link, next.get()));
        return;
      }
      if (!leadsBack(way, link, next.get())) {
        return;
      }
    }
  }

  /** Whether a reader who follows the redirect reaches this node as the origin means them to. */
  private boolean leadsBack(List<Url> way, Url from, Url to) {
    String address =
        "Set the site's address in the CMS (WordPress: WP_HOME and WP_SITEURL) to the one that readers use";
    if (!to.host().equals(from.host()) && to.site().equals(Url.parse(url.toString()).site())) {
      list.warn(
          say(way) + " sends readers past Inlay, to the origin's own address",
          address + ", and name that with --url.");
    } else if (!server.hosts().isEmpty() && !to.isAmong(server.hosts())) {
      list.warn(
          say(way) + " leads to a host that this node would refuse",
          address + ", or add " + to.host() + " to hosts.");
    } else if (to.isSecure() && !from.isSecure() && !knowsHttps(server)) {
      list.fail(
          say(way) + " will be a redirect loop, since this node takes every request for http",
          "Add the address of whatever ends TLS in front of Inlay to trusted-proxies, or set tls.");
    } else {
      return true;
    }
    return false;
  }

  private String say(List<Url> way) {
    return "origin "
        + url
        + ": "
        + way.stream().map(Url::toString).collect(Collectors.joining(" -> "));
  }

  private void judge(String page, Url link, DryRun.Fetched answer) {
    if (Cacheability.isFailure(answer.status())) {
      list.fail(page + " answers " + answer.status(), "The origin's error log should say why.");
    } else if (answer.status() >= 400) {
      list.warn(
          page + " answers " + answer.status(),
          "See that the origin serves this host to anyone. Name the site's public address in hosts, or with --url.");
    } else if (answer.result() instanceof FetchResult.Unstored refused) {
      list.warn(
          page + " is not stored: " + refused.reason().meaning(),
          fix(refused.reason(), link, answer));
    } else {
      var freshness = ((FetchResult.Cacheable) answer.result()).response().freshness();
      long seconds =
          Math.max(0, Math.round((freshness.expiresAt() - freshness.fetchedAt()) / 1000.0));
      if (seconds == 0) {
        list.warn(
            page + " is stored, but the origin is asked again for every reader",
            fix(Reason.EXPIRED, link, answer));
      } else {
        list.ok(page + " is stored for " + Units.show(Duration.ofSeconds(seconds)));
      }
      if (origin.policy().variesBy(answer.headers()).contains("user-agent")) {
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

  private static String fix(Reason reason, Url link, DryRun.Fetched answer) {
    List<Advice> advice = Advice.ofResponse(reason, answer.status(), answer.headers(), link.path());
    String evidence =
        switch (reason) {
          case SET_COOKIE ->
              "It sets "
                  + advice.stream().map(Advice::name).collect(Collectors.joining(", "))
                  + ". ";
          case PRIVATE, NO_STORE, EXPIRED ->
              "It sends Cache-Control: " + answer.headers().text("Cache-Control") + ". ";
          case VARY -> "It sends Vary: " + answer.headers().text("Vary") + ". ";
          default -> "";
        };
    return evidence + advice.get(0).fix();
  }

  private String fixForFailure(String why) {
    if (why.matches("(?is).*(subject alternative|No name matching).*")) {
      return "Its certificate is for another name. Give origin by a name that the certificate has.";
    }
    if (why.matches("(?is).*(NotAfter|NotBefore|expired).*")) {
      return "Its certificate is out of date. Renew it, or see to this machine's clock.";
    }
    if (why.matches("(?is).*(certif|PKIX).*")) {
      return "Its certificate is not trusted. Set upstream.ca to the authority that signed it, or have it send its whole chain.";
    }
    if (why.matches("(?is).*(SSL|TLS).*")) {
      return "TLS failed. If that port speaks plain HTTP, give origin as http://.";
    }
    return "See that the site's web server runs at that address and port"
        + (url.getScheme().equals("http") ? ", and speaks plain HTTP there." : ".");
  }
}
