package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import java.util.List;
import java.util.Objects;

/**
 * The part of a key that the origin chose with Vary.
 *
 * @param names in lower case, without those that cannot differ between neutral fetches of one key
 * @param values what the fetch sent for them; a header that it did not send is not here
 */
public record Variant(List<String> names, Headers values) {
  public static final Variant ONLY = new Variant(List.of(), Headers.NONE);

  public static Variant of(Request request, List<String> names) {
    Headers values = Headers.NONE;
    for (String name : names) {
      String value = OriginRequestHeaders.varied(request, name);
      values = value == null ? values : values.plus(name, value);
    }
    return names.isEmpty() ? ONLY : new Variant(names, values);
  }

  /**
   * The variant that a response is, if it names these in Vary and its fetch had this one's values.
   */
  public Variant narrowedTo(List<String> varied) {
    Headers sent = Headers.NONE;
    for (String name : varied) {
      String value = values.get(name);
      sent = value == null ? sent : sent.plus(name, value);
    }
    return varied.isEmpty() ? ONLY : new Variant(varied, sent);
  }

  public boolean fits(Request request) {
    for (int i = 0; i < names.size(); i++) {
      if (!Objects.equals(
          values.get(names.get(i)), OriginRequestHeaders.varied(request, names.get(i)))) {
        return false;
      }
    }
    return true;
  }

  public String id() {
    return names.isEmpty() ? "" : "\n" + names + "\n" + values;
  }
}
