package inlay.blocks.store;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A logger whose lines begin with the name of a site. It takes the name from the {@link #building}
 * call that it is made in, so it belongs in an instance field of an object that a site builds at a
 * start or a reload. The name cannot come from the thread that logs, since sites share threads.
 */
public final class SiteLog {
  /** For the top level's site and the node itself. */
  public static final String NO_NAME = "";

  private static final ThreadLocal<String> BEING_BUILT = ThreadLocal.withInitial(() -> NO_NAME);

  private final Logger logger;
  private final String prefix;

  /** Makes some of a site's objects. */
  public interface Construction<T, E extends Exception> {
    T run() throws E;
  }

  private SiteLog(Logger logger, String site) {
    this.logger = logger;
    prefix = site.equals(NO_NAME) ? "" : "Site " + site + ": ";
  }

  public static SiteLog of(Class<?> owner) {
    return new SiteLog(LoggerFactory.getLogger(owner), BEING_BUILT.get());
  }

  public static <T, E extends Exception> T building(String site, Construction<T, E> construction)
      throws E {
    String outer = BEING_BUILT.get();
    BEING_BUILT.set(site);
    try {
      return construction.run();
    } finally {
      BEING_BUILT.set(outer);
    }
  }

  public void info(String format, @Nullable Object... arguments) {
    logger.info(prefix + format, arguments);
  }

  public void warn(String format, @Nullable Object... arguments) {
    logger.warn(prefix + format, arguments);
  }

  public void error(String format, @Nullable Object... arguments) {
    logger.error(prefix + format, arguments);
  }
}
