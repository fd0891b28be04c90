package inlay.newsroom.markup;

import inlay.blocks.page.Markup;
import inlay.blocks.store.JarResources;

/** The templates, words and scripts that ship in the jar. */
public final class Resources {
  private Resources() {}

  public static String text(String name) {
    return JarResources.text(Resources.class, "/inlay/newsroom/" + name);
  }

  /** A script without its comments and layout. */
  public static String script(String name) {
    return Markup.compactScript(text(name));
  }
}
