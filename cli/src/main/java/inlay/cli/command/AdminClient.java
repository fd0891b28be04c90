package inlay.cli.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.admin.AdminSettings;
import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Calls a running node's admin port, for the commands. Its IOExceptions are worded for the
 * operator, and what the node refuses as bad input is a {@link BadSettings}.
 */
final class AdminClient {
  private static final String SETTING = "admin.token";

  /** A token, and where it was. */
  private record Found(String text, String place) {
    static Found checked(String text, String place) {
      try {
        return new Found(AdminSettings.token(text.strip()), place);
      } catch (IllegalArgumentException e) {
        throw new BadSettings(place + ": " + e.getMessage());
      }
    }
  }

  private final ObjectMapper json = new ObjectMapper();
  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(5))
          .build();
  private final String base;
  private final Found token;

  AdminClient(Settings settings) throws IOException {
    this.base = url("http", settings.admin().listen());
    this.token = find(settings);
  }

  /** How this machine reaches a listener. */
  static String url(String scheme, InetSocketAddress listen) {
    boolean everywhere = listen.getAddress().isAnyLocalAddress();
    return scheme
        + "://"
        + (everywhere ? "127.0.0.1:" + listen.getPort() : NetUtil.toSocketAddressString(listen));
  }

  static String token(Settings settings) throws IOException {
    return find(settings).text();
  }

  private static Found find(Settings settings) throws IOException {
    if (settings.admin().token().isPresent()) {
      return new Found(settings.admin().token().get(), SETTING);
    }
    Optional<Path> file =
        settings.store().stateDirectory().map(directory -> directory.resolve(StateDirectory.TOKEN));
    if (file.isPresent() && Files.isReadable(file.get())) {
      return Found.checked(Files.readString(file.get(), ISO_8859_1), file.get().toString());
    }
    String given = System.getenv().getOrDefault("INLAY_TOKEN", "");
    if (given.isBlank()) {
      throw new IOException(
          "no token"
              + file.map(path -> " in " + path).orElse("")
              + "; run as the user that runs Inlay, with the same --config, or set INLAY_TOKEN");
    }
    return Found.checked(given, "INLAY_TOKEN");
  }

  /** Sends {@code body}, if any, as JSON, and gives the JSON of a 2xx answer. */
  JsonNode call(String method, String target, @Nullable Object body)
      throws IOException, InterruptedException {
    var content =
        body == null
            ? HttpRequest.BodyPublishers.noBody()
            : HttpRequest.BodyPublishers.ofByteArray(json.writeValueAsBytes(body));
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(base + target))
            .method(method, content)
            .timeout(Duration.ofMinutes(2))
            .header("Authorization", "Bearer " + token.text())
            .header("Content-Type", "application/json")
            .build();
    HttpResponse<byte[]> response;
    try {
      response = http.send(request, HttpResponse.BodyHandlers.ofByteArray());
    } catch (IOException e) {
      throw new IOException(
          "no answer from " + base + "; is Inlay running with these settings?", e);
    }
    if (!response.headers().firstValue("Content-Type").orElse("").startsWith("application/json")) {
      throw new IOException(
          base + " answered " + response.statusCode() + ", and is not Inlay's admin port");
    }
    JsonNode answer = json.readTree(response.body());
    int status = response.statusCode();
    if (status < 300) {
      return answer;
    }
    String error = answer.path("error").asText("the node answered " + status);
    switch (status) {
      case 400, 413, 422 -> throw new BadSettings(error);
      case 401 ->
          throw new IOException(
              "the node at "
                  + base
                  + " does not take the token in "
                  + token.place()
                  + (token.place().equals(SETTING)
                      ? "; if that has changed since the node read it, send the node SIGHUP or restart it"
                      : "; give the node's own --config"));
      default -> throw new IOException(error);
    }
  }
}
