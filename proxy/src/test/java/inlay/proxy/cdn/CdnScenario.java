package inlay.proxy.cdn;

import static inlay.proxy.testing.Eventually.eventually;

import inlay.proxy.metrics.SiteSnapshot;
import inlay.proxy.testing.FakeCdn;
import inlay.proxy.testing.RawOrigin;
import inlay.proxy.testing.Scenario;
import inlay.proxy.testing.TestNode;
import java.time.Duration;
import java.util.stream.Stream;

/** A test of nodes behind a {@link FakeCdn}. */
abstract class CdnScenario extends Scenario {
  /** Makes pages the same for every device, as the WordPress plugin does. */
  static final String ANY_DEVICE = "Inlay-Cache-Control: any-device";

  FakeCdn cdn;

  /** Starts a node, and returns once the purge with which it greets a new CDN is over. */
  TestNode start(FakeCdn.Vendor vendor, String... lines) {
    cdn = new FakeCdn(vendor, clock);
    TestNode node = start(String.join("\n", lines), cdn.yaml());
    eventually().until(() -> !cdn.purged().isEmpty());
    settle(node);
    return node;
  }

  void publish(String path, String content, String... headers) {
    origin.on(
        path,
        RawOrigin.page(
            content,
            Stream.concat(Stream.of(ANY_DEVICE), Stream.of(headers)).toArray(String[]::new)));
  }

  FakeCdn.Copy store(String target, String... headers) {
    return cdn.store(inlay.get(target, headers));
  }

  static SiteSnapshot.Cdn forwarding(TestNode node) {
    return node.snapshot().cdn().get(0);
  }

  /** Lets time pass until these copies are purged, and the node has sent and repeated all. */
  void settle(TestNode node, FakeCdn.Copy... copies) {
    eventually()
        .until(
            () -> {
              if (Stream.of(copies).allMatch(FakeCdn.Copy::isPurged)
                  && forwarding(node).tags() == 0) {
                return true;
              }
              pass(Duration.ofSeconds(1), node);
              return false;
            });
  }

  /** Moves the clock, and has the nodes notice without waiting for their next tick. */
  void pass(Duration time, TestNode... nodes) {
    clock.advance(time);
    Stream.of(nodes).forEach(node -> node.node().site().state().cdn().tick(clock.millis()));
  }

  void awaitPurged(FakeCdn.Copy... copies) {
    eventually().until(() -> Stream.of(copies).allMatch(FakeCdn.Copy::isPurged));
  }
}
