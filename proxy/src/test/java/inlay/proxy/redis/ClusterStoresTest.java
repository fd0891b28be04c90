package inlay.proxy.redis;

import static inlay.proxy.redis.StoreContract.bytes;
import static inlay.proxy.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import inlay.blocks.store.BlobCache;
import inlay.blocks.store.Journal;
import inlay.blocks.store.Position;
import inlay.proxy.testing.RedisCluster;
import inlay.proxy.testing.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ClusterStoresTest extends RedisContract {
  @AutoClose static final RedisCluster CLUSTER = new RedisCluster();

  @Override
  String url() {
    return CLUSTER.url();
  }

  @Override
  List<RedisServer> servers() {
    return CLUSTER.nodes();
  }

  @Test
  void pagesSpreadOverEveryNode() {
    BlobCache cache = blobs(1 << 20);
    IntStream.range(0, 100).forEach(i -> cache.put("/{same}/" + i, bytes("x"), HOUR).join());
    assertThat(servers()).allMatch(node -> !node.cli("DBSIZE").equals("0"));
  }

  @Test
  void aClusterWithSlotsUnservedIsDown() {
    try (RedisServer empty =
            RedisServer.start("cluster-enabled yes", "cluster-port " + RedisServer.freePort());
        RedisLink other = RedisLink.open("redis-cluster://127.0.0.1:" + empty.port(), "d", null)) {
      assertThatThrownBy(other.ping()::join).hasMessageContaining("slots have no master");
    }
  }

  @Test
  void aSeedThatIsDownIsPassedOver() {
    try (RedisServer gone = RedisServer.start()) {
      gone.kill();
      String url = "redis-cluster://127.0.0.1:" + gone.port() + ",127.0.0.1:";
      try (RedisLink other = RedisLink.open(url + servers().get(0).port(), "daily", null)) {
        assertThat(other.ping().join()).isEqualTo("PONG");
      }
    }
  }

  @Test
  void aReplicaThatTakesOverIsFollowedInANewEpoch() {
    try (var cluster = new RedisCluster();
        RedisLink own = RedisLink.open(cluster.url(), "daily", null)) {
      own.ping().join();
      Journal journal = own.journal("purges", 9, HOUR);
      Position before = journal.append(bytes("a")).join();
      RedisServer master =
          cluster.nodes().stream()
              .filter(n -> !n.cli("DBSIZE").equals("0"))
              .findAny()
              .orElseThrow();
      RedisServer replica = cluster.addReplicaOf(master);
      master.kill();
      replica.cli("CLUSTER", "FAILOVER", "TAKEOVER");

      eventually()
          .ignoreExceptions()
          .until(() -> journal.read(before, HOUR).join().after().number() == 0);
      assertThat(journal.append(bytes("b")).join().epoch()).isNotEqualTo(before.epoch());
    }
  }

  @Test
  void aSlotThatMovesIsFollowed() {
    RedisServer from = servers().get(0);
    RedisServer to = servers().get(1);
    String name =
        IntStream.range(0, 100)
            .mapToObj(i -> "k" + i)
            .filter(key -> Integer.parseInt(from.cli("CLUSTER", "KEYSLOT", link.key(key))) < 5_000)
            .findFirst()
            .orElseThrow();
    String slot = from.cli("CLUSTER", "KEYSLOT", link.key(name));
    String owner = to.cli("CLUSTER", "MYID");
    to.cli("CLUSTER", "SETSLOT", slot, "IMPORTING", from.cli("CLUSTER", "MYID"));
    List.of(to, from, servers().get(2))
        .forEach(node -> node.cli("CLUSTER", "SETSLOT", slot, "NODE", owner));

    values().swap(name, null, bytes("moved"), HOUR).join();
    assertThat(to.cli("GET", link.key(name))).isEqualTo("moved");
  }
}
