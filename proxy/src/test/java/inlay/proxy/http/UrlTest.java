package inlay.proxy.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          HTTP://News.Example => http://news.example/ => 80
          https://news.example:443?p=1#top => https://news.example/?p=1 => 443
          http://news.example:443/A%2fb => http://news.example:443/A%2fb => 443
          https://bücher.example:8443/café x => https://xn--bcher-kva.example:8443/caf%C3%A9%20x => 8443
          http://my_site:8080/ => http://my_site:8080/ => 8080
          http://[::1]/ => http://[::1]/ => 80
          http://[2001:DB8::1]:81/ => http://[2001:db8::1]:81/ => 81
          """)
  void aUrlIsReadAsABrowserWouldSendIt(String text, String sent, int port) {
    assertThat(Url.parse(text)).hasToString(sent);
    assertThat(Url.parse(text).port()).isEqualTo(port);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          news.example/a => starts with http://
          ftp://news.example/ => starts with http://
          http:///a => expected a host name
          http://me:secret@news.example/ => no user or password
          http://news.example:http/ => expected a host name
          http://news.example:123456/ => expected a host name
          http://news..example/ => expected a host name
          http://[::1/ => expected a host name
          """)
  void aBadUrlIsExplained(String text, String message) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Url.parse(text))
        .withMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      textBlock =
          """
          301 => ../c => https://news.example/c
          302 => ?page=2 => https://news.example/a/b?page=2
          308 => //Other.example:443 => https://other.example/
          301 => mailto:desk@news.example =>
          301 => https://me@other.example/ =>
          201 => /c =>
          """)
  void aRedirectLeadsOnlyToAWebAddress(int status, String location, String expected) {
    Url from = Url.parse("https://news.example/a/b?page=1");
    assertThat(from.redirect(status, Headers.of("Location", location)).map(Url::toString))
        .isEqualTo(Optional.ofNullable(expected));
  }

  @ParameterizedTest
  @CsvSource({
    "news.example, true",
    "news.example:8080, true",
    "sport.example:81, true",
    "sport.example, false",
    "www.news.example, false"
  })
  void aListedHostWithoutAPortMatchesAnyPort(String host, boolean listed) {
    assertThat(new Url("http", host, "/").isAmong(List.of("news.example", "sport.example:81")))
        .isEqualTo(listed);
  }
}
