package inlay.proxy.members;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.MemberHeaders;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where each site answers questions about sessions, as its responses have announced. */
public final class SessionEndpoints {
  private static final int MAX_HOSTS = 1_000;
  private static final int MAX_PER_HOST = 64;
  private static final Pattern TARGET = Pattern.compile("/[!-~]{0,255}");

  /**
   * One site's announcement.
   *
   * @param cookie the name of the session cookie
   * @param ignored the names of other cookies that come with a session, and shape no page
   * @param target the path and query to ask
   * @param scope how the paths of the site's pages begin
   */
  public record Endpoint(String cookie, List<String> ignored, String target, String scope) {}

  /** Longest scope first, since the sites of a network may lie inside one another. */
  private final Cache<String, List<Endpoint>> byHost =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_HOSTS).build();

  /** Learns from the origin's response to a request for this host. */
  public void note(String host, Headers response) {
    Function<String, String> read =
        name -> MemberHeaders.directive(response, MemberHeaders.ANNOUNCEMENT, name);
    String target = read.apply("endpoint");
    if (!TARGET.matcher(target).matches()) {
      return;
    }
    String scope = read.apply("scope");
    var endpoint =
        new Endpoint(
            read.apply("cookie"),
            List.of(read.apply("ignore").split(" ")),
            target,
            scope.isEmpty() ? "/" : scope);
    byHost
        .asMap()
        .merge(
            host,
            List.of(endpoint),
            (known, added) ->
                Stream.concat(
                        added.stream(),
                        known.stream().filter(old -> !old.scope.equals(endpoint.scope)))
                    .limit(MAX_PER_HOST)
                    .sorted(Comparator.comparingInt(each -> -each.scope.length()))
                    .toList());
  }

  /** Null unless the request's site has members. */
  public @Nullable Endpoint of(RequestHead request) {
    List<Endpoint> known = byHost.getIfPresent(request.host());
    for (int i = 0; known != null && i < known.size(); i++) {
      if (request.target().startsWith(known.get(i).scope)) {
        return known.get(i);
      }
    }
    return null;
  }

  /** For an endpoint that no longer answers. The site's next announcement brings it back. */
  void forget(String host, Endpoint endpoint) {
    byHost
        .asMap()
        .computeIfPresent(
            host, (same, known) -> known.stream().filter(each -> !each.equals(endpoint)).toList());
  }
}
