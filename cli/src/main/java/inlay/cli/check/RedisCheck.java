package inlay.cli.check;

import inlay.blocks.store.Failures;
import inlay.proxy.redis.RedisLink;
import inlay.proxy.redis.RedisMemory;
import inlay.proxy.redis.RedisTrial;
import java.util.concurrent.ExecutionException;

/** Tries Redis as a node uses it. */
public record RedisCheck(RedisLink connection, long pageBudget, Checklist list) {
  /** For logs, fragments and stories. */
  private static final long HEADROOM = 200L << 20;

  public void run() throws InterruptedException {
    String redis = "Redis " + connection.describe();
    try {
      new RedisTrial(connection).run(pageBudget);
      checkMemory(redis, RedisMemory.of(connection).get());
    } catch (ExecutionException e) {
      String why =
          Failures.reason(e)
              .replaceFirst("^Redis at \\S+ is unavailable: ", "")
              .replaceFirst("(?s).*Invalid first byte.*", "what answers there is not Redis");
      list.fail(redis + ": " + why, fix(why));
    }
  }

  private void checkMemory(String redis, RedisMemory memory) {
    list.ok(redis + " answers, and takes the scripts for purges, pages and stories");
    if (memory.limit() > 0 && !memory.policy().equals("noeviction")) {
      list.warn(
          redis
              + " has maxmemory-policy "
              + memory.policy()
              + ", so when full it may drop "
              + (memory.policy().startsWith("allkeys") ? "stories, " : "")
              + "pushed fragments and the purge log",
          "Set maxmemory-policy noeviction; Inlay keeps its pages within pages.redis-memory itself.");
    }
    if (memory.limit() > 0 && memory.limit() < pageBudget + HEADROOM) {
      list.warn(
          redis
              + " has a maxmemory of "
              + (memory.limit() >> 20)
              + " MB, and pages alone may take "
              + (pageBudget >> 20)
              + " MB",
          "Keep maxmemory (for a cluster, that of all masters together) "
              + (HEADROOM >> 20)
              + " MB above pages.redis-memory.");
    }
  }

  private static String fix(String why) {
    if (why.matches("(?s).*(NOAUTH|WRONGPASS|AUTH |invalid password).*")) {
      return "Put the right password in the URL: redis://:PASSWORD@HOST, or redis://USER:PASSWORD@HOST.";
    }
    if (why.matches("(?s).*(NOPERM|can't (run|access)).*")) {
      return "Give the ACL user this site's keys, scripts and INFO: ~SITE:* +@all -@dangerous +info.";
    }
    if (why.matches("(?is).*(unknown (Redis )?command|not allowed from script).*")) {
      return "Use Redis 6.2 or later, or Valkey, with no command renamed or disabled; scripts must be able to call INFO.";
    }
    if (why.contains("READONLY")) {
      return "This is a replica. Name the master, or its Sentinels with redis-sentinel://.";
    }
    if (why.matches("(?s).*(MOVED|CLUSTERDOWN).*")) {
      return "This is a cluster. Name it with redis-cluster://, and see that all its slots are served.";
    }
    if (why.contains("OOM")) {
      return "Redis is full. Raise its maxmemory, or lower pages.redis-memory.";
    }
    if (why.matches("(?is).*(certif|subject alternative|No name matching).*")) {
      return "Set redis-ca to the authority that signed its certificate, and use a host name that the certificate has.";
    }
    return "See that Redis runs at that address and port, and whether it needs rediss:// for TLS.";
  }
}
