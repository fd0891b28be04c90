package inlay.proxy.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These only read settings, and start no node. */
class AcmeSettingsTest {
  @TempDir private Path directory;

  private Settings read(String yaml) throws IOException {
    Path file =
        Files.writeString(
            directory.resolve("inlay.yaml"),
            "origin: http://127.0.0.1:8080\n"
                + yaml.replace(" + ", "\n")
                    .replace("ACME", "tls: { listen: 8443, acme: { email: ops@news.example } }"));
    return Settings.read(file, Map.of(), Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ACME                                               | tls.acme: expected hosts too
          ACME + hosts: [news.example, 10.0.0.7]             | 10.0.0.7, which is an IP address
          ACME + hosts: ['[::1]']                            | [::1], which is an IP address
          ACME + hosts: [LocalHost]                          | localhost, which is this machine's name
          ACME + hosts: ['news.example:8443']                | has a port; write news.example
          ACME + hosts: [my_site.example]                    | is not a DNS name
          ACME + hosts: [news.example.]                      | ends with a dot; write news.example
          ACME + sites: { a: { hosts: ['1.2.3.4'], origin: 'http://a' } } | 1.2.3.4, which is an IP address
          tls: { listen: 8443 }                              | or acme: { email
          tls: { listen: 8443, acme: {} }                    | tls.acme.email: missing
          tls: { listen: 8443, acme: { email: ops } }        | expected one email address
          tls: { listen: 8443, acme: { directory: 'http://ca.example/d' } } | expected the https:// URL
          tls: { listen: 8443, acme: { email: a@b.example, ca: inlay.yaml } } | tls.acme.ca: expected a PEM certificate
          tls: { listen: 8443, acme: { secret: hunter2 } }   | at least 16
          tls: { listen: 8443, acme: { email: a@b.example, eab: { key-id: a, hmac-key: hunter2 } } } | at least 32 bytes
          redirect: { https: true }                          | redirect.https: expected hosts too
          hosts: a.example + redirect: { https: true }       | expected tls too
          hosts: a.example + redirect: { host: b.example }   | expected one of this site's hosts
          hsts: { subdomains: true }                         | hsts.max-age: missing
          hsts: { max-age: 30d, preload: true }              | 365d or more
          """)
  void aMistakeIsNamed(String yaml, String message) {
    assertThatThrownBy(() -> read(yaml))
        .isInstanceOf(BadSettings.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void everySitesHostsAreCertifiedAsBrowsersSendThem() throws IOException {
    Settings settings =
        read(
            "ACME + hosts: [Bücher.example] + sites: { a: { hosts: a.example, origin: 'http://a' } }");
    assertThat(settings.server().hostsToCertify(settings.allHosts()))
        .containsExactly("xn--bcher-kva.example", "a.example");
    assertThat(settings.all()).allMatch(site -> site.server().redirect().https());
  }

  @ParameterizedTest
  @CsvSource({
    "news.example, true",
    "www.example.com, true",
    "a.test, true",
    "intranet, true",
    "cms.internal, true",
    "myexample.com, false",
    "example.news, false"
  })
  void letsEncryptIsNeverAskedAboutANameThatIsNotPublic(String host, boolean refused)
      throws IOException {
    AcmeSettings acme = read("ACME + hosts: news.example").server().acme().orElseThrow();
    assertThat(acme.refusal(host).isPresent()).isEqualTo(refused);
  }
}
