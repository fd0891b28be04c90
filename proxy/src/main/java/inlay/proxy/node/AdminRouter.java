package inlay.proxy.node;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.proxy.admin.Json;
import inlay.proxy.admin.Route;
import inlay.proxy.admin.Router;
import inlay.proxy.admin.Token;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.site.SiteConfig;
import io.netty.util.AsciiString;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Gives each call on the admin port to the node, or to the site whose token it has. The operator's
 * token is no site's, and reaches the one that {@code Inlay-Site} names.
 */
final class AdminRouter implements RequestHandler {
  private static final AsciiString SITE = AsciiString.cached("inlay-site");

  private final SiteConfig top;
  private final Optional<Token> operator;
  private final List<Route> nodeRoutes;
  private final Executor workers;
  private final Map<Token, SiteConfig> byToken = new HashMap<>();
  private final Map<String, SiteConfig> byName = new HashMap<>();

  /** The first site is the top level, whose token is also that of the node's own routes. */
  AdminRouter(List<SiteConfig> sites, List<Route> nodeRoutes, Executor workers) {
    this.nodeRoutes = nodeRoutes;
    this.workers = workers;
    top = sites.get(0);
    operator = top.settings().admin().operatorToken().map(Token::new);
    for (SiteConfig site : sites) {
      byToken.put(site.token(), site);
      byName.put(site.settings().name().toLowerCase(Locale.ROOT), site);
    }
  }

  @Override
  public CompletableFuture<Response> handle(Request request) {
    Optional<Token> sent = Token.sentWith(request.head());
    Optional<Token> asOperator = operator.filter(token -> operator.equals(sent));
    var node = new Router(nodeRoutes, asOperator.orElse(top.token()), workers);
    if (node.hasPath(request.head().path())) {
      return node.handle(request);
    }
    Optional<SiteConfig> own = sent.map(byToken::get);
    String name = request.head().header(SITE);
    SiteConfig site = name == null ? own.orElse(top) : byName.get(name.toLowerCase(Locale.ROOT));
    return site == null
        ? completedFuture(Json.error(404, "this node has no site of that name"))
        : site.admin(asOperator.orElse(site.token())).handle(request);
  }
}
