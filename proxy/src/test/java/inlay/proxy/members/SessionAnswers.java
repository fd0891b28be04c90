package inlay.proxy.members;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Piece;
import inlay.proxy.config.YamlFile;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Transport;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import inlay.proxy.origin.Origin;
import inlay.proxy.origin.OriginSettings;
import inlay.proxy.policy.MemberHeaders;
import io.netty.channel.DefaultEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Opens {@link SessionAnswer} to the fuzzer. */
public final class SessionAnswers {
  /** It only signs, so it opens no connection and starts no thread. */
  private final Origin origin =
      new Origin(
          OriginSettings.read(YamlFile.read(null, Map.of(), Map.of("origin", "http://127.0.0.1"))),
          new Transport(
              new DefaultEventLoopGroup(1), NioServerSocketChannel.class, NioSocketChannel.class),
          "token",
          null);

  /** What Inlay keeps of an answer. With no member it has no group and no values. */
  public record Kept(long lifetimeMillis, Optional<String> group, Collection<Piece> values) {}

  /**
   * Signs the body as the origin would for a cookie, and reads it as the answer about a session.
   */
  public Kept read(byte[] body, String signedCookie, Session session) {
    String proof = origin.signature("answer:" + signedCookie + "\n" + new String(body, UTF_8));
    var response =
        new BufferedResponse(
            200, Headers.of(MemberHeaders.PROOF, proof, "Surrogate-Key", "user-1"), body);
    SessionAnswer answer = SessionAnswer.read(response, session, origin);
    return new Kept(
        answer.lifetimeMillis(),
        answer.member().map(Member::group),
        answer.member().map(member -> member.values().values()).orElse(List.of()));
  }
}
