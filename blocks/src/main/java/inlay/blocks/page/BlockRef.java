package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** A block with its parameters, as one site's page names it. Its keys are computed once. */
public final class BlockRef {
  public static final int MAX_PARAM_LENGTH = 128;

  private final String name;
  private final Map<String, String> params;
  private final String site;
  private final String key;
  private final String siteKey;

  /** {@code site} is the page's scheme and host, such as {@code https://news.example}. */
  public BlockRef(String name, Map<String, String> params, String site) {
    this.name = name;
    this.params = Map.copyOf(params);
    this.site = site;
    this.key = name + ":" + query(params);
    this.siteKey = key + "@" + site;
  }

  public static boolean isParamValue(String value) {
    return value.length() <= MAX_PARAM_LENGTH && value.chars().noneMatch(Character::isISOControl);
  }

  /** Parameters as a query string, in order of name. */
  public static String query(Map<String, String> params) {
    var query = new StringJoiner("&");
    new TreeMap<>(params)
        .forEach((name, value) -> query.add(name + "=" + URLEncoder.encode(value, UTF_8)));
    return query.toString();
  }

  public String name() {
    return name;
  }

  public Map<String, String> params() {
    return params;
  }

  public String site() {
    return site;
  }

  /** {@code NAME:PARAMS}. */
  public String key() {
    return key;
  }

  /** {@link #key}, kept apart by scheme and host. */
  public String siteKey() {
    return siteKey;
  }

  int weight() {
    return 200 + 2 * (key.length() + siteKey.length()) + 100 * params.size();
  }
}
