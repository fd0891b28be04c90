package inlay.proxy.redis;

import inlay.blocks.store.JarResources;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The source of a Lua script. None calls TIME, which some hosted services refuse in scripts. */
record Script(String source) {
  /** Joins resources of this package, so that scripts can share their first part. */
  static Script load(String... names) {
    return new Script(
        Stream.of(names)
            .map(name -> JarResources.text(Script.class, name))
            .collect(Collectors.joining()));
  }
}
