package inlay.proxy.members;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Digest;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.proxy.cache.StoredResponse;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who a session is, as the origin said. It lives in one node's memory and nowhere else. It is no
 * record, so that no log can print its values.
 */
public final class Member {
  /** The block name of a value's placeholder; no configured block can have it. */
  static final String PLACEHOLDER = "inlay:member";

  static final String VALUE_PARAM = "value";

  private final String id;
  private final String group;
  private final Set<String> identifiers;
  private final Map<String, Piece> values = new TreeMap<>();
  private final Set<String> except;

  /**
   * @param values the member's own text in pages, by name
   * @param except the tags of pages that differ for this member
   */
  Member(String id, String name, String group, Map<String, String> values, Set<String> except) {
    this.id = id;
    this.group = group;
    this.except = except;
    // Each is compressed alone, so that the size of a response tells nothing of what it holds.
    values.forEach((key, text) -> this.values.put(key, Piece.secret(text.getBytes(UTF_8))));
    // Values without markup, such as nonces, count as identifiers. Otherwise two accounts that have
    // the same nonce could agree on a page in which one has posted it, and other members would get
    // their own nonce in its place.
    Stream<String> tokens = values.values().stream().filter(text -> text.indexOf('<') < 0);
    this.identifiers =
        Stream.concat(Stream.of("id " + id, "name " + name), tokens)
            .map(Digest::hex)
            .collect(Collectors.toUnmodifiableSet());
  }

  String id() {
    return id;
  }

  public String group() {
    return group;
  }

  /** Hashes of what must differ between two members for their agreement on a page to count. */
  Set<String> identifiers() {
    return identifiers;
  }

  Map<String, Piece> values() {
    return values;
  }

  /** What goes in a placeholder's place, or null unless that is one of this member's values. */
  public @Nullable Piece valueFor(Placeholder placeholder) {
    return isValue(placeholder) ? values.get(placeholder.ref().params().get(VALUE_PARAM)) : null;
  }

  private static boolean isValue(Placeholder placeholder) {
    return placeholder.ref().name().equals(PLACEHOLDER);
  }

  /**
   * Whether a page of the group is right for this member, and they have each value that it needs.
   */
  public boolean canTake(StoredResponse page) {
    for (Placeholder placeholder : page.template().placeholders()) {
      if (isValue(placeholder) && valueFor(placeholder) == null) {
        return false;
      }
    }
    return except.isEmpty() || page.tags().stream().noneMatch(except::contains);
  }

  /** Bytes of heap, with room for each value as a zstd frame. */
  int weight() {
    int text = values.values().stream().mapToInt(value -> 200 + 2 * value.weight()).sum();
    return 600 + text + 120 * (identifiers.size() + except.size());
  }
}
