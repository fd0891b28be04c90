package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.store.KeyValueStore;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.RequestHandler;
import inlay.proxy.http.Response;
import inlay.proxy.server.RequestValidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The answers to HTTP-01 challenges under way. They are public, and go through Redis as they are,
 * since the authority may ask any node.
 *
 * <p>Anyone can ask for these paths. So all answers are under one key, a line each, and the
 * requests that arrive during one read of it share the next: a flood neither crowds Redis nor hides
 * an answer.
 */
public final class Challenges {
  private static final Logger LOG = LoggerFactory.getLogger(Challenges.class);
  private static final String KEY = "acme:challenges";
  private static final Duration LIFETIME = Duration.ofMinutes(10);

  private final KeyValueStore shared;
  private final Set<String> own = ConcurrentHashMap.newKeySet();
  private CompletableFuture<List<String>> lastRead = completedFuture(List.of());
  private volatile boolean lastReadIsWaiting;

  Challenges(KeyValueStore shared) {
    this.shared = shared;
  }

  /**
   * Returns once other nodes can answer too, or Redis has failed and only this one can.
   *
   * @param answer a key authorization, which starts with its token and a dot (RFC 8555, 8.1)
   */
  void offer(String answer) {
    own.add(answer);
    changeShared(answers -> answers.add(answer));
  }

  void withdraw(String answer) {
    own.remove(answer);
    changeShared(answers -> answers.remove(answer));
  }

  private void changeShared(Consumer<List<String>> change) {
    try {
      boolean written = false;
      while (!written) {
        Optional<byte[]> before = shared.get(KEY).join();
        List<String> answers = new ArrayList<>(lines(before));
        change.accept(answers);
        byte[] after = String.join("\n", answers).getBytes(UTF_8);
        written = shared.swap(KEY, before.orElse(null), after, LIFETIME).join();
      }
    } catch (CompletionException noAnswer) {
      LOG.debug("Other nodes do not learn of a challenge", noAnswer);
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
                  return completedFuture(
                      Response.own(200, "text/plain", answer.get().getBytes(UTF_8)));
                }
                return validator.serves(request.head().host())
                    ? sites.handle(request)
                    : completedFuture(Response.error(421, Outcome.REFUSED, "unknown-host"));
              },
              request.loop());
    };
  }

  CompletableFuture<Optional<String>> find(String token) {
    Optional<String> answer = answerTo(token, own);
    return answer.isPresent()
        ? completedFuture(answer)
        : nextRead().thenApply(answers -> answerTo(token, answers));
  }

  /** A read that is already under way may have missed an answer that was offered since. */
  private synchronized CompletableFuture<List<String>> nextRead() {
    if (!lastReadIsWaiting) {
      lastReadIsWaiting = true;
      lastRead =
          lastRead.thenCompose(
              earlier -> {
                lastReadIsWaiting = false;
                return shared
                    .get(KEY)
                    .exceptionally(away -> Optional.empty())
                    .thenApply(Challenges::lines);
              });
    }
    return lastRead;
  }

  private static Optional<String> answerTo(String token, Collection<String> answers) {
    return answers.stream().filter(answer -> answer.startsWith(token + ".")).findFirst();
  }

  private static List<String> lines(Optional<byte[]> value) {
    return value.map(bytes -> new String(bytes, UTF_8).lines().toList()).orElse(List.of());
  }
}
