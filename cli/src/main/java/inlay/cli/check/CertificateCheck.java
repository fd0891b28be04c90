package inlay.cli.check;

import inlay.proxy.acme.AcmeFiles;
import inlay.proxy.server.AcmeSettings;
import inlay.proxy.server.CertificateStatus;
import inlay.proxy.server.Certificates;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.site.Settings;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/**
 * Reports on the certificates in files and in {@code state-dir}. It never contacts a certificate
 * authority, so it cannot use up a rate limit.
 */
public record CertificateCheck(Settings settings, Instant now, Checklist list) {
  public void run() {
    var files = new Certificates();
    files.prepare(settings.server().keyFiles()).run();
    files
        .statusOfFiles()
        .forEach(status -> judge(status, "Renew it. Inlay loads the new files by itself."));
    settings.server().acme().ifPresent(this::checkAcme);
  }

  private void checkAcme(AcmeSettings acme) {
    ServerSettings server = settings.server();
    InetSocketAddress listen = server.listen();
    if (listen.getPort() != 80 || listen.getAddress().isLoopbackAddress()) {
      list.warn(
          "the certificate authority will connect to port 80, but listen is "
              + NetUtil.toSocketAddressString(listen),
          "Set listen: \":80\", unless something forwards port 80 there.");
    }
    acme.sharingProblem(settings.store().redis().isPresent(), settings.admin().token())
        .ifPresent(why -> list.fail(why, "Make one with: openssl rand -hex 32"));
    for (String host : server.hostsToCertify(settings.allHosts())) {
      try {
        checkHost(acme, host);
      } catch (IOException e) {
        list.warn(
            "cannot read the certificate for " + host + ": " + e,
            "Run check as Inlay's user, who must own all of state-dir.");
      }
    }
  }

  private void checkHost(AcmeSettings acme, String host) throws IOException {
    Optional<String> refusal = acme.refusal(host);
    if (refusal.isPresent()) {
      list.fail(
          "no certificate for " + host + ": " + refusal.get(),
          "Put the site's real name in hosts, or set tls.acme.directory to a private authority.");
      return;
    }
    Optional<Path> state = settings.store().stateDirectory();
    Optional<CertificateStatus> status =
        state.isPresent() ? AcmeFiles.of(state.get(), acme).status(host) : Optional.empty();
    if (status.filter(each -> each.notAfter() > 0 || each.failures() > 0).isPresent()) {
      judge(
          status.get(),
          "See that Inlay runs, that the name's DNS records lead to it, and that port 80 is open. A reload tries again.");
    } else {
      list.ok("no certificate for " + host + " in state-dir yet; the node orders one when it runs");
    }
  }

  private void judge(CertificateStatus status, String fix) {
    Instant end = Instant.ofEpochMilli(status.notAfter());
    String certificate =
        "the certificate " + (status.source().equals("file") ? "in " : "for ") + status.name();
    String why = status.problem().isEmpty() ? "" : "; the last order failed: " + status.problem();
    if (status.notAfter() == 0) {
      list.fail("no certificate for " + status.name() + why, fix);
    } else if (end.isBefore(now)) {
      list.fail(certificate + " expired at " + end + why, fix);
    } else if (status.isExpiring(now.toEpochMilli()) || !why.isEmpty()) {
      list.warn(certificate + " expires at " + end + why, fix);
    } else {
      list.ok(certificate + " is valid until " + end);
    }
  }
}
