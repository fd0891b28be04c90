package inlay.proxy.policy;

import inlay.proxy.http.Headers;
import inlay.proxy.http.RequestHead;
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

  public static Variant of(RequestHead request, List<String> names) {
    Headers values = Headers.NONE;
    for (String name : names) {
      String value = OriginRequestHeaders.varied(request, name);
      values = value == null ? values : values.plus(name, value);
    }
    return names.isEmpty() ? ONLY : new Variant(names, values);
  }

  /** Whether this has every header that the other has. Both must be of the same request. */
  public boolean includes(Variant other) {
    return other.values.keep(name -> !values.has(name)).isEmpty();
  }

  public boolean fits(RequestHead request) {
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
