package inlay.proxy.policy;

import inlay.proxy.config.YamlFile;
import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Url;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Builds what the policy's tests decide about. Header lines are separated by {@code " & "}. */
final class Requests {
  private Requests() {}

  /** {@code settings} are pairs such as {@code pages.ttl=0s}, separated by spaces. */
  static CachePolicy policy(String settings) {
    Map<String, String> overrides =
        Stream.ofNullable(settings)
            .flatMap(all -> Stream.of(all.split(" ")))
            .map(pair -> pair.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    return new CachePolicy(
        PolicySettings.read(YamlFile.read(null, Map.of(), overrides), ZoneOffset.UTC));
  }

  static Headers headers(String lines) {
    return Headers.of(
        Stream.ofNullable(lines)
            .flatMap(all -> Stream.of(all.split(" & ")))
            .flatMap(line -> Stream.of(line.split(": ", 2)))
            .toList());
  }

  static RequestHead get(String target, String lines) {
    HttpHeaders sent = new DefaultHttpHeaders();
    headers(lines).forEach(sent::add);
    return RequestHead.get(
        new Url("https", "news.example", target),
        sent,
        new ClientInfo("203.0.113.7", "https", false));
  }
}
