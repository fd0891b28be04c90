package inlay.blocks.fragment;

import java.time.Instant;
import java.util.Map;

/**
 * What a {@link Source} is asked to render.
 *
 * @param params those of the source's parameters that the marker gave
 * @param site scheme and host, such as {@code https://news.example}; empty unless the source is
 *     {@linkplain Source#perSite per site}
 * @param slotStart when the slot began
 */
public record RenderRequest(Map<String, String> params, String site, Instant slotStart) {
  public static final String NO_MODE = "-:-";

  /** A parameter without the spaces around it; empty if the marker did not give it. */
  public String param(String name) {
    return params.getOrDefault(name, "").strip();
  }
}
