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

/** The test of two browsers that share nothing, run against the origin for many pages. */
public final class Audit {
  private static final Finding CHANGING =
      new Finding(
          Level.NOTE,
          "changing",
          "Part of the page changes on every render, and will stand still while it is stored. If it should move, make it a live block.");

  private final DryRun origin;
  private final Personas personas;
  private final List<String> hosts;
  private final boolean hygiene;
  private final AuditReport report = new AuditReport();
  private final Set<Finding> confirmed = ConcurrentHashMap.newKeySet();
  private final Set<Url> begun = ConcurrentHashMap.newKeySet();

  public Audit(DryRun origin, Personas personas, List<String> hosts, boolean hygiene) {
    this.origin = origin;
    this.personas = personas;
    this.hosts = hosts;
    this.hygiene = hygiene;
  }

  /** {@code unread} are the parts of sitemaps that could not be read. */
  public AuditReport run(List<Url> links, List<String> unread, WorkerPool workers)
      throws InterruptedException {
    unread.forEach(
        problem ->
            report.add(
                new Finding(Level.ERROR, "sitemap", "Could not read part of a sitemap."), problem));
    workers
        .run("Auditing", links, this::follow)
        .ifPresent(
            why -> report.add(new Finding(Level.ERROR, "origin", "Stopped early: " + why + ".")));
    report.finish(begun.size(), origin.requests());
    return report;
  }

  /**
   * A redirect is audited as a page is, since it may be stored too, and then so is where it leads.
   */
  private void follow(Url start) throws BlockingClient.Gone, InterruptedException {
    Optional<Url> next = Optional.of(start);
    for (int hop = 0;
        hop <= Url.MAX_REDIRECTS && next.isPresent() && begun.add(next.get());
        hop++) {
      Url link = next.get();
      try {
        next = page(link).filter(to -> link.sharesSite(to, hosts));
      } catch (BlockingClient.Gone e) {
        throw e;
      } catch (IOException e) {
        report.add(
            new Finding(Level.ERROR, "origin", "The origin failed: " + e.getMessage() + "."), link);
        return;
      }
    }
  }

  /** Gives where the page redirects to. */
  private Optional<Url> page(Url link) throws IOException, InterruptedException {
    if (!hosts.isEmpty() && !link.isAmong(hosts)) {
      report.add(
          new Finding(
              Level.ERROR, "host", "The host is not in hosts, so Inlay would not serve it."),
          link);
      return Optional.empty();
    }
    Optional<Url> onward = Optional.empty();
    Set<Decision> copies = new HashSet<>();
    Set<String> found = new HashSet<>();
    for (Persona first : personas.firsts()) {
      Decision decision = origin.decide(first.request(origin, link));
      if (decision instanceof Decision.Bypass bypass) {
        notStored(link, bypass.reason().meaning());
      } else if (copies.add(decision)) {
        DryRun.Fetched answer = copy(link, first, (CacheKey) decision, found);
        onward = onward.or(() -> link.redirect(answer.status(), answer.headers()));
      }
    }
    return onward;
  }

  /** {@code found} holds the kinds of difference that this page has shown already. */
  private DryRun.Fetched copy(Url link, Persona first, CacheKey key, Set<String> found)
      throws IOException, InterruptedException {
    var copy = new CopyAudit(origin, link, first, key);
    DryRun.Fetched answer = copy.stored();
    if (answer.result() instanceof FetchResult.Unstored unstored) {
      notStored(
          link,
          answer.status() == 200 ? unstored.reason().meaning() : "it answered " + answer.status());
      return answer;
    }
    String once = Rendering.body(copy.render());
    String twice = Rendering.body(copy.render());
    if (answer.status() == 200 && MediaType.of(answer.headers()).isHtml()) {
      PageChecks.forSearchEngines(once, hygiene).forEach(finding -> report.add(finding, link));
      PageChecks.nonces(once, twice).forEach(finding -> report.add(finding, link));
    }
    if (!once.equals(twice)) {
      report.add(CHANGING, link);
    }
    for (Persona other :
        personas.beside(first, key.device(), reader -> copy.isShared(answer, reader))) {
      // A page that differs between browsers differs for every other User-Agent too.
      boolean known =
          found.contains(other.kind())
              || (found.contains("device") && other.kind().matches("crawler|neutral"));
      Optional<Finding> finding = known ? Optional.empty() : copy.compare(other, answer, confirmed);
      if (finding.isPresent()) {
        found.add(other.kind());
        report.add(finding.get(), link);
      }
    }
    if (answer.status() / 100 != 3) {
      report.compared(link);
    }
    return answer;
  }

  private void notStored(Url link, String why) {
    report.add(
        new Finding(
            Level.NOTE,
            "not-stored",
            "No readers share the page, which is not stored: " + why + "."),
        link);
  }
}
