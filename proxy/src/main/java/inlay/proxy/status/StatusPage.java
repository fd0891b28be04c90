package inlay.proxy.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.JarResources;
import inlay.proxy.admin.Route;
import inlay.proxy.http.Response;
import java.util.List;
import java.util.stream.Stream;

/**
 * The status page's files. They need no token, since they hold no data; the script fetches that.
 */
public final class StatusPage {
  /** Trusted types make the browser refuse any text that a script would turn into markup. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  private static final List<String> SCRIPTS =
      List.of(
          "status.js",
          "api.js",
          "dom.js",
          "format.js",
          "charts.js",
          "health.js",
          "certificates.js",
          "lists.js",
          "advice.js",
          "forms.js");

  private StatusPage() {}

  public static List<Route> routes() {
    Stream<Route> scripts = SCRIPTS.stream().map(name -> file("/" + name, name, "text/javascript"));
    Stream<Route> others =
        Stream.of(
            file("/", "status.html", "text/html"),
            file("/status", "status.html", "text/html"),
            file("/status.css", "status.css", "text/css"),
            file("/icon.svg", "icon.svg", "image/svg+xml"));
    return Stream.concat(scripts, others).toList();
  }

  private static Route file(String path, String name, String type) {
    return Route.open(
        "GET",
        path,
        0,
        call ->
            completedFuture(
                Response.own(
                        200,
                        type + "; charset=utf-8",
                        JarResources.text(StatusPage.class, name).getBytes(UTF_8))
                    .with("Content-Security-Policy", POLICY)
                    .with("Referrer-Policy", "no-referrer")));
  }
}
