package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.KeyValueStore;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.server.RequestValidator;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.regex.Pattern;

/**
 * The answers to HTTP-01 challenges under way. They are public, and go through Redis as they are,
 * since the authority may ask any node.
 */
public final class Challenges {

  private static final Pattern TOKEN = Pattern.compile("[\\w-]{22,256}");
  private static final Duration LIFETIME = Duration.ofMinutes(10);

  /** Anyone can ask for these paths, and must not be able to crowd Redis with that. */
  private static final int MAX_LOOKUPS = 64;

  private final KeyValueStore shared;
  private final Map<String, byte[]> own = new ConcurrentHashMap<>();
  private final Semaphore lookups = new Semaphore(MAX_LOOKUPS);

  Challenges(KeyValueStore shared) {
    this.shared = shared;
  }

  /** Returns once other nodes can answer too, or Redis has failed and only this one can. */
  void offer(String token, String answer) {
    byte[] bytes = answer.getBytes(UTF_8);
    own.put(token, bytes);
    shared.swap(storeKey(token), null, bytes, LIFETIME).exceptionally(away -> false).join();
  }

  void withdraw(String token) {
    byte[] answer = own.remove(token);
    if (answer != null) {
      shared.delete(storeKey(token), answer);
    }
  }

  /**
   * Answers Inlay's own challenges, even for a host that only another node has in its settings so
   * far. Any other goes on to the site, since the origin may have an ACME client too.
   */
  public RequestHandler before(RequestHandler sites, RequestValidator validator) {
    return request -> {
      String target = request.head().target();
      if (!target.startsWith(RequestValidator.CHALLENGES)) {
        return sites.handle(request);
      }
      return find(target.substring(RequestValidator.CHALLENGES.length()))
          .thenComposeAsync(
              answer -> {
                if (answer.isPresent()) {
                  return completedFuture(Response.own(200, "text/plain", answer.get()));
                }
                return validator.serves(request.head().host())
                    ? sites.handle(request)
                    : completedFuture(Response.error(421, Outcome.REFUSED, "unknown-host"));
              },
              request.loop());
    };
  }

  private CompletableFuture<Optional<byte[]>> find(String token) {
    Optional<byte[]> answer = Optional.ofNullable(own.get(token));
    if (answer.isPresent() || !TOKEN.matcher(token).matches() || !lookups.tryAcquire()) {
      return completedFuture(answer);
    }
    return shared
        .get(storeKey(token))
        .exceptionally(away -> Optional.empty())
        .whenComplete((found, never) -> lookups.release());
  }

  private static String storeKey(String token) {
    return "acme:challenge:" + token;
  }
}
