package inlay.cli.audit;

import inlay.cli.audit.Finding.Level;
import inlay.cli.crawl.BlockingClient;
import inlay.cli.crawl.DryRun;
import inlay.cli.crawl.WorkerPool;
import inlay.proxy.fetch.FetchResult;
import inlay.proxy.http.Url;
import inlay.proxy.policy.CacheKey;
import inlay.proxy.policy.Decision;
import inlay.proxy.policy.MediaType;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Requests pages from the origin as different readers, and reports what differs between them. */
public final class Audit {
  private static final Finding CHANGING =
      new Finding(
          Level.NOTE,
          "changing",
          "Part of the page changes on every render, and will stand still while it is stored. If it should move, make it a live block.");

  private final DryRun origin;
  private final Personas personas;
  private final List<String> hosts;
  private final PageChecks checks;
  private final AuditReport report = new AuditReport();
  private final Set<Finding> confirmed = ConcurrentHashMap.newKeySet();
  private final Set<Url> begun = ConcurrentHashMap.newKeySet();

  public Audit(DryRun origin, Personas personas, List<String> hosts, PageChecks checks) {
    this.origin = origin;
    this.personas = personas;
    this.hosts = hosts;
    this.checks = checks;
  }

  /** {@code unread} are the parts of sitemaps that could not be read. */
  public AuditReport run(List<Url> urls, List<String> unread, WorkerPool workers)
      throws InterruptedException {
    unread.forEach(
        problem ->
            report.add(
                new Finding(Level.ERROR, "sitemap", "Could not read part of a sitemap."), problem));
    try {
      workers.run("Auditing", urls, this::follow);
    } catch (BlockingClient.Unreachable e) {
      report.add(new Finding(Level.ERROR, "origin", "Stopped early: " + e.getMessage() + "."));
    }
    report.finish(begun.size(), origin.requests());
    return report;
  }

  /**
   * A redirect is audited as a page is, since it may be stored too, and then so is where it leads.
   */
  private void follow(Url start) throws InterruptedException {
    Optional<Url> next = Optional.of(start);
    for (int hop = 0;
        hop <= Url.MAX_REDIRECTS && next.isPresent() && begun.add(next.get());
        hop++) {
      Url url = next.get();
      try {
        next = page(url).filter(to -> url.sharesSite(to, hosts));
      } catch (IOException e) {
        report.add(
            new Finding(Level.ERROR, "origin", "The origin failed: " + e.getMessage() + "."), url);
        return;
      }
    }
  }

  /** Audits one URL, and returns where it redirects to. */
  private Optional<Url> page(Url url) throws IOException, InterruptedException {
    if (!hosts.isEmpty() && !url.isAmong(hosts)) {
      report.add(
          new Finding(
              Level.ERROR, "host", "The host is not in hosts, so Inlay would not serve it."),
          url);
      return Optional.empty();
    }
    Optional<Url> onward = Optional.empty();
    Set<Decision> copies = new HashSet<>();
    Set<String> found = new HashSet<>();
    for (Persona first : personas.baselines()) {
      Decision decision = origin.decide(first.request(url));
      if (decision instanceof Decision.Bypass bypass) {
        notStored(url, bypass.reason().meaning());
      } else if (copies.add(decision)) {
        DryRun.Fetched fetched = copy(url, first, (CacheKey) decision, found);
        onward = onward.or(() -> url.redirect(fetched.status(), fetched.headers()));
      }
    }
    return onward;
  }

  /** {@code found} holds the kinds of difference that this page has shown already. */
  private DryRun.Fetched copy(Url url, Persona first, CacheKey key, Set<String> found)
      throws IOException, InterruptedException {
    var copy = new CopyAudit(origin, url, first, key);
    DryRun.Fetched fetched = copy.stored();
    if (fetched.result() instanceof FetchResult.Unstored unstored) {
      notStored(
          url,
          fetched.status() == 200
              ? unstored.reason().meaning()
              : "it answered " + fetched.status());
      return fetched;
    }
    String once = Rendering.body(copy.render());
    String twice = Rendering.body(copy.render());
    if (fetched.status() == 200 && MediaType.of(fetched.headers()).isHtml()) {
      checks.forSearchEngines(once).forEach(finding -> report.add(finding, url));
      PageChecks.nonces(once, twice).forEach(finding -> report.add(finding, url));
    }
    if (!once.equals(twice)) {
      report.add(CHANGING, url);
    }
    for (Persona other :
        personas.comparedWith(first, key.device(), reader -> copy.isShared(fetched, reader))) {
      // A page that differs between browsers differs for every other User-Agent too.
      boolean known =
          found.contains(other.kind())
              || (found.contains("device") && other.kind().matches("crawler|neutral"));
      Optional<Finding> finding =
          known ? Optional.empty() : copy.compare(other, fetched, confirmed);
      if (finding.isPresent()) {
        found.add(other.kind());
        report.add(finding.get(), url);
      }
    }
    if (fetched.status() / 100 != 3) {
      report.compared(url);
    }
    return fetched;
  }

  private void notStored(Url url, String why) {
    report.add(
        new Finding(
            Level.NOTE,
            "not-stored",
            "No readers share the page, which is not stored: " + why + "."),
        url);
  }
}
