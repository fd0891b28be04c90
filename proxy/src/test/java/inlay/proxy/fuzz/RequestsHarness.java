package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.BlockRef;
import inlay.proxy.config.YamlFile;
import inlay.proxy.http.ClientInfo;
import inlay.proxy.http.Request;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import inlay.proxy.http.Url;
import inlay.proxy.members.Session;
import inlay.proxy.members.SessionEndpoints;
import inlay.proxy.policy.Cookie;
import inlay.proxy.server.RedirectSettings;
import inlay.proxy.server.Redirects;
import inlay.proxy.server.RequestValidator;
import inlay.proxy.server.ServerSettings;
import inlay.proxy.server.Validators;
import inlay.proxy.stream.Subscriptions;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A request as it was decoded, through the checks, redirects, sessions and subscriptions. */
final class RequestsHarness implements Harness {
  static final SessionEndpoints.Endpoint ENDPOINT =
      new SessionEndpoints.Endpoint("session", List.of("test"), "/member", "/");

  private static final List<String> HOSTS =
      List.of(Message.HOST, "www." + Message.HOST, "old.example:8080");

  private final RequestValidator validator =
      new RequestValidator(
          ServerSettings.read(
                  YamlFile.read(null, Map.of(), Map.of("trusted-proxies", "10.0.0.0/8")))
              .withHosts(HOSTS));
  private final Redirects redirects =
      new Redirects(
          new RedirectSettings(
              true, Optional.empty(), Optional.of(Message.HOST), Optional.of("max-age=1")),
          host -> host.endsWith(Message.HOST),
          List::of);
  private final RequestHandler site =
      redirects.before(
          request ->
              CompletableFuture.completedFuture(Response.own(200, "text/plain", new byte[0])));

  @Override
  public List<byte[]> seeds() {
    return Harness.texts(
        "GET /a?b\nHost: WWW.news.example:80\nCookie: a=1; session=2;test\nCookie: b",
        "POST http://old.example:8080//a\\b\nHost: a\nConnection: x-forwarded-proto, upgrade",
        "GET /\nHost: [::1]\nX-Forwarded-Host: a, news.example:\nX-Forwarded-For: [::2]:1, 1.2.3.4:5, 10.0.0.2\nX-Forwarded-Proto: http",
        "GET /.well-known/acme-challenge/a\nHost: b\nForwarded: for=a;proto=\"https\"",
        "odds:match=%C3%A9+1&b=2 0123456789abcdefgh 12");
  }

  @Override
  public void check(byte[] input) {
    Message message = Message.of(input);
    String[] line = message.first().split(" ", 2);
    for (var peer :
        List.of(
            new ClientInfo("192.0.2.1", "http", false), new ClientInfo("10.0.0.1", "http", true))) {
      HttpHeaders headers = Message.request("/", message.headers()).headers();
      var head =
          new RequestHead(
              line[0], "", line[line.length - 1], "HTTP/1.1", headers, peer, false, false);
      Validators.validate(validator, head).ifPresent(valid -> checkValid(valid, peer));
    }
    checkSession(Message.request("/", message.headers()));
    Harness.unlessRefused(() -> Subscriptions.blockOf(message.first()));
    var block = new BlockRef("odds", Map.of("match", new String(input, UTF_8)), "");
    require(
        Subscriptions.blockOf(block.key() + " signature").params().equals(block.params()),
        "a stream follows the block that its page names");
  }

  private void checkValid(RequestHead head, ClientInfo peer) {
    require(head.target().matches("[!-~]*"), "a target is visible ASCII");
    require(
        head.url().isAmong(HOSTS) || head.target().startsWith(RequestValidator.CHALLENGES),
        "only listed hosts are served");
    require(
        peer.viaTrustedProxy() || head.client().equals(peer),
        "only a trusted proxy speaks for a reader");
    require(
        NetUtil.createByteArrayFromIpAddressString(head.client().address()) != null,
        "a client has an address");
    String location = site.handle(Request.of(head, null)).join().headers().get("Location");
    if (location != null) {
      Url to = Url.split(location.startsWith("//") ? "http:" + location : location).orElseThrow();
      require(
          List.of(Message.HOST, head.url().hostWithoutPort()).contains(to.hostWithoutPort()),
          "a redirect stays on the site");
      require(
          to.target().equals(head.target()) && !to.equals(head.url()),
          "and leads to the same page elsewhere");
      require(
          redirects.destination(to).site().equals("https://" + Message.HOST) || to.isSecure(),
          "and ends at the canonical host");
    }
  }

  private static void checkSession(RequestHead request) {
    List<Cookie> all = Cookie.allOf(request);
    Session session = Session.of(request, ENDPOINT);
    if (session != null) {
      require(
          all.stream().filter(cookie -> cookie.name().equals("session")).count() == 1,
          "a session has one cookie");
      require(
          Cookie.allOf(session.rest())
              .equals(
                  all.stream().filter(cookie -> !cookie.name().matches("session|test")).toList()),
          "every other cookie is still judged");
    }
  }
}
