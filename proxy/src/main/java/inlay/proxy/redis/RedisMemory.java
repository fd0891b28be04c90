package inlay.proxy.redis;

import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How much a Redis may hold, and what it does when full. For a cluster, as one of its masters
 * reports.
 *
 * @param limit in bytes; zero for none
 * @param policy empty if the server does not say
 */
public record RedisMemory(long limit, String policy) {
  public static CompletableFuture<RedisMemory> of(RedisLink link) {
    return link.run(redis -> redis.info("memory"))
        .thenApply(
            info ->
                new RedisMemory(
                    Long.parseLong("0" + field(info, "maxmemory:(\\d{1,18})")),
                    field(info, "maxmemory_policy:([\\w-]+)")));
  }

  private static String field(String info, String line) {
    Matcher found = Pattern.compile("(?m)^" + line).matcher(info);
    return found.find() ? found.group(1) : "";
  }
}
