package inlay.cli.wordpress;

import static org.assertj.core.api.Assertions.assertThat;

import inlay.proxy.testing.TestNode;
import inlay.proxy.testing.WordPress;
import java.time.InstantSource;
import java.util.List;

/** A WordPress with the plugin, behind an Inlay node. */
record Paper(WordPress site, TestNode node, Visitor reader) implements AutoCloseable {

  /** {@code settings} is YAML for the node, which already has its origin. */
  static Paper start(String settings, InstantSource clock) throws Exception {
    WordPress site = WordPress.start(Visitor.SITE);
    site.mustUse("cron-only-when-called", "remove_action('init', 'wp_cron');");
    TestNode node = TestNode.start("origin: " + site.url() + "\n" + settings, clock);
    site.installPlugin(node.adminUrl(), TestNode.TOKEN);
    return new Paper(site, node, new Visitor(node.port()));
  }

  Visitor logIn(String user) {
    return new Visitor(node.port()).logIn(user);
  }

  /** Reads pages, and makes sure that they are now stored. */
  void store(String... targets) {
    for (String target : targets) {
      reader.get(target);
      assertThat(reader.get(target).header("Cache-Status")).as(target).startsWith("inlay; hit");
    }
  }

  void assertShown(String text, String... targets) {
    for (String target : targets) {
      assertThat(reader.get(target).text()).as(target).contains(text);
    }
  }

  void assertGone(String text, String... targets) {
    for (String target : targets) {
      assertThat(reader.get(target).text()).as(target).doesNotContain(text);
    }
  }

  /** Stores pages, makes a change, and checks that they are served without being rendered again. */
  void assertUntouched(List<String> paths, Runnable change) {
    store(paths.toArray(String[]::new));
    List<Long> before = paths.stream().map(site::fetches).toList();
    change.run();
    for (String path : paths) {
      assertThat(reader.get(path).isHit()).as("%s is still a hit", path).isTrue();
    }
    assertThat(paths.stream().map(site::fetches)).as("renders of %s", paths).isEqualTo(before);
  }

  @Override
  public void close() throws Exception {
    try (site;
        node) {
      assertThat(site.phpLog()).noneMatch(line -> line.matches(".* in \\S*/plugins/inlay/.*"));
    }
  }
}
