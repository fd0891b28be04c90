package inlay.proxy.members;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import inlay.blocks.page.BlockRef;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Scanner;
import inlay.blocks.page.Template;
import inlay.proxy.cache.StoredResponse;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.MemberHeaders;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/**
 * A page as one member got it, with a placeholder wherever it had one of their values. The rest may
 * still hold something of theirs, so only {@link Agreements} can say that it may be stored.
 *
 * @param valuesFound the names of the values that were cut out
 */
public record CandidatePage(StoredResponse response, Set<String> valuesFound) {
  private static final Piece NOTHING = Piece.deflate(new byte[0]);

  /** Too slow for an event loop. */
  public static CandidatePage cut(StoredResponse fetched, Member member) {
    Template template = fetched.template();
    Map<String, String> values = new LinkedHashMap<>();
    member.values().forEach((name, value) -> values.put(name, Markup.ofBytes(value.plain())));
    List<Piece> literals = new ArrayList<>();
    List<Placeholder> placeholders = new ArrayList<>();
    Set<String> found = new HashSet<>();
    for (int i = 0; i < template.literals().size(); i++) {
      Piece literal = template.literals().get(i);
      String text = Markup.ofBytes(literal.plain());
      int from = 0;
      for (Map.Entry<Integer, String> place : places(text, values).entrySet()) {
        // A value inside another, like the nonce in an admin bar, goes with the outer one.
        if (place.getKey() >= from && placeholders.size() < Scanner.MAX_PLACEHOLDERS) {
          literals.add(deflate(text.substring(from, place.getKey())));
          var ref =
              new BlockRef(Member.PLACEHOLDER, Map.of(Member.VALUE_PARAM, place.getValue()), "");
          placeholders.add(new Placeholder(ref, NOTHING));
          from = place.getKey() + requireNonNull(values.get(place.getValue())).length();
        }
        found.add(place.getValue());
      }
      literals.add(from == 0 ? literal : deflate(text.substring(from)));
      if (i < template.placeholders().size()) {
        placeholders.add(template.placeholders().get(i));
      }
    }
    return new CandidatePage(
        new StoredResponse(
            fetched.status(),
            MemberHeaders.forGroup(fetched.headers()),
            fetched.variant(),
            new Template(literals, placeholders, template.charset()),
            fetched.freshness(),
            fetched.tags(),
            fetched.regions()),
        found);
  }

  /** By offset, the name of the longest value that starts there. */
  private static SortedMap<Integer, String> places(String text, Map<String, String> values) {
    Comparator<String> byLength =
        Comparator.comparingInt(name -> values.getOrDefault(name, "").length());
    SortedMap<Integer, String> places = new TreeMap<>();
    values.forEach(
        (name, value) -> {
          for (int at = text.indexOf(value);
              at >= 0;
              at = text.indexOf(value, at + value.length())) {
            places.merge(at, name, BinaryOperator.maxBy(byLength));
          }
        });
    return places;
  }

  private static Piece deflate(String text) {
    return Piece.deflate(text.getBytes(ISO_8859_1));
  }

  /**
   * Whether the origin rendered the page for this member, in the group that Inlay knows them by.
   */
  public static boolean isFor(Member member, Headers fetched) {
    return shared(fetched, "member").equals(member.id())
        && shared(fetched, "group").equals(member.group());
  }

  /**
   * Why the page cannot be shared whatever other members get, given the headers that it came with.
   */
  public Optional<String> obstacle(Headers fetched) {
    if (!fetched.text("Content-Type").matches("(?i)text/html\\s*;\\s*charset=\"?utf-8\"?")) {
      return Optional.of("it is not HTML in UTF-8");
    }
    if (response.template().placeholders().size() >= Scanner.MAX_PLACEHOLDERS) {
      return Optional.of(
          "it has too many placeholders for all of the member's values to be cut out");
    }
    return Stream.of(shared(fetched, "values").split(" "))
        .filter(name -> !name.isEmpty() && !valuesFound.contains(name))
        .findFirst()
        .map(name -> "the member's value " + name + " is not the same here as on other pages");
  }

  /** The origin's own words for why it shares a page with nobody; may be empty. */
  public static String refusalIn(Headers fetched) {
    return shared(fetched, "reason");
  }

  private static String shared(Headers fetched, String directive) {
    return MemberHeaders.directive(fetched, MemberHeaders.SHARED, directive);
  }
}
