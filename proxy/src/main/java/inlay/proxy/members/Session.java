package inlay.proxy.members;

import inlay.blocks.page.Digest;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.origin.Origin;
import inlay.proxy.policy.Cookie;
import inlay.proxy.policy.Device;
import inlay.proxy.policy.MemberHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * One request's session cookie, kept only until that request is answered.
 *
 * @param rest the request without the session's cookies
 */
public record Session(SessionEndpoints.Endpoint endpoint, Cookie cookie, RequestHead rest) {
  private static final int MAX_LENGTH = 4_096;

  /**
   * Null unless the request has the endpoint's cookie once; origins differ on which of two counts.
   */
  public static @Nullable Session of(RequestHead request, SessionEndpoints.Endpoint endpoint) {
    Cookie own = null;
    var others = new StringJoiner("; ");
    for (Cookie cookie : Cookie.allOf(request)) {
      if (endpoint.ignored().contains(cookie.name())) {
        continue;
      }
      if (!cookie.name().equals(endpoint.cookie())) {
        others.add(cookie.text());
      } else if (own == null && cookie.text().length() <= MAX_LENGTH) {
        own = cookie;
      } else {
        return null;
      }
    }
    if (own == null) {
      return null;
    }
    HttpHeaders headers = request.headers().copy().set(HttpHeaderNames.COOKIE, others.toString());
    return new Session(endpoint, own, request.withHeaders(headers));
  }

  /** A member's values may differ by site and by device, as WordPress's admin bar does. */
  String hash(Device device) {
    return Digest.hex(
        String.join("\n", rest.url().site(), endpoint.target(), device.name(), cookie.text()));
  }

  /**
   * The headers with this session's cookie in front of any other, and the proof that Inlay sent
   * them.
   */
  public Headers addTo(Headers keyed, Origin origin) {
    String cookies = cookie.text() + (keyed.has("Cookie") ? "; " + keyed.text("Cookie") : "");
    return keyed
        .with("Cookie", cookies)
        .plus(MemberHeaders.PROOF, origin.signature("member:" + cookies));
  }

  @Override
  public String toString() {
    return "a session at " + endpoint.target();
  }
}
