package inlay.cli.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.proxy.admin.AdminSettings;
import inlay.proxy.config.BadSettings;
import inlay.proxy.site.Settings;
import inlay.proxy.site.StateDirectory;
import inlay.proxy.site.StoreSettings;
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
 * Calls a running node's admin port, for the commands and the demo. Its IOExceptions are worded for
 * the operator, and what the node refuses as bad input is a {@link BadSettings}.
 */
public final class AdminClient {
  private static final String SETTING = "admin.token";

  /** A token, and the setting, file or variable that it came from. */
  private record Credential(String text, String place) {
    static Credential checked(String text, String place) {
      try {
        return new Credential(AdminSettings.token(text.strip()), place);
      } catch (IllegalArgumentException e) {
        throw new BadSettings(place + ": " + e.getMessage());
      }
    }
  }

  private final ObjectMapper json = new ObjectMapper();
  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .connectTimeout(Duration.ofSeconds(5))
          .build();
  private final String base;
  private final Credential token;
  private @Nullable String site;

  public AdminClient(Settings settings) throws IOException {
    this(settings, settings.admin().listen());
  }

  /** For a node whose admin port was chosen when it started. */
  public AdminClient(Settings settings, InetSocketAddress listen) throws IOException {
    this.base = url(listen);
    this.token = find(settings);
  }

  /** Has every call name this site. */
  public AdminClient forSite(String name) {
    try {
      site = StoreSettings.name(name);
    } catch (IllegalArgumentException e) {
      throw new BadSettings("--site: " + e.getMessage());
    }
    return this;
  }

  public Optional<String> site() {
    return Optional.ofNullable(site);
  }

  /** The URL at which this machine reaches a listener. */
  public static String url(InetSocketAddress listen) {
    boolean everywhere = listen.getAddress().isAnyLocalAddress();
    return "http://"
        + (everywhere ? "127.0.0.1:" + listen.getPort() : NetUtil.toSocketAddressString(listen));
  }

  public static String token(Settings settings) throws IOException {
    return find(settings).text();
  }

  private static Credential find(Settings settings) throws IOException {
    if (settings.admin().token().isPresent()) {
      return new Credential(settings.admin().token().get(), SETTING);
    }
    Optional<Path> file =
        settings.store().stateDirectory().map(directory -> directory.resolve(StateDirectory.TOKEN));
    if (file.isPresent() && Files.isReadable(file.get())) {
      return Credential.checked(Files.readString(file.get(), ISO_8859_1), file.get().toString());
    }
    String given = System.getenv().getOrDefault("INLAY_TOKEN", "");
    if (given.isBlank()) {
      throw new IOException(
          "no token"
              + file.map(path -> " in " + path).orElse("")
              + "; run as the user that runs Inlay, with the same --config, or set INLAY_TOKEN");
    }
    return Credential.checked(given, "INLAY_TOKEN");
  }

  /** Sends {@code body}, if any, as JSON, and returns the JSON of a 2xx response. */
  public JsonNode call(String method, String target, @Nullable Object body)
      throws IOException, InterruptedException {
    return send(
        method, target, "application/json", body == null ? "" : json.writeValueAsString(body));
  }

  public JsonNode send(String method, String target, String contentType, String body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + target))
            .method(method, HttpRequest.BodyPublishers.ofString(body))
            .timeout(Duration.ofMinutes(2))
            .header("Authorization", "Bearer " + token.text())
            .header("Content-Type", contentType);
    site().ifPresent(name -> request.header("Inlay-Site", name));
    HttpResponse<byte[]> response;
    try {
      response = http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    } catch (IOException e) {
      throw new IOException(
          "no answer from " + base + "; is Inlay running with these settings?", e);
    }
    if (!response.headers().firstValue("Content-Type").orElse("").startsWith("application/json")) {
      throw new IOException(
          base + " answered " + response.statusCode() + ", and is not Inlay's admin port");
    }
    JsonNode result = json.readTree(response.body());
    int status = response.statusCode();
    if (status < 300) {
      return result;
    }
    String error = result.path("error").asText("the node answered " + status);
    switch (status) {
      case 400, 413, 422 -> throw new BadSettings(error);
      case 401 ->
          throw new IOException(
              "the node at "
                  + base
                  + " does not take the token in "
                  + (site != null && token.place().equals(SETTING)
                      ? "the settings of " + site
                      : token.place())
                  + (token.place().equals(SETTING)
                      ? "; if that has changed since the node read it, send the node SIGHUP or restart it"
                      : "; give the node's own --config"));
      default -> throw new IOException(error);
    }
  }
}
