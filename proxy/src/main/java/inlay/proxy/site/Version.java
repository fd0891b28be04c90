package inlay.proxy.site;

import java.util.Objects;

/** The release, as the jar's manifest names it. */
public final class Version {
  private Version() {}

  public static String current() {
    return Objects.requireNonNullElse(
        Version.class.getPackage().getImplementationVersion(), "development");
  }
}
