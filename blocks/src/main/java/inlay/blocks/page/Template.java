package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.store.Packed;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stored body: literals with a placeholder between each two.
 *
 * @param charset the charset in which fragments are written into this page
 */
public record Template(List<Piece> literals, List<Placeholder> placeholders, Charset charset) {
  public Template {
    if (literals.size() != placeholders.size() + 1) {
      throw new IllegalArgumentException("a template starts and ends with a literal");
    }
    literals = List.copyOf(literals);
    placeholders = List.copyOf(placeholders);
  }

  public static Template of(Piece whole) {
    return new Template(List.of(whole), List.of(), UTF_8);
  }

  /** Joins parts, with a boundary between each two. They must be in one charset. */
  public static Template join(List<Template> parts) {
    List<Piece> literals = new ArrayList<>();
    List<Placeholder> placeholders = new ArrayList<>();
    for (Template part : parts) {
      if (!literals.isEmpty()) {
        placeholders.add(Placeholder.BOUNDARY);
      }
      literals.addAll(part.literals);
      placeholders.addAll(part.placeholders);
    }
    return new Template(literals, placeholders, parts.get(0).charset);
  }

  /** The parts between the boundaries. */
  public List<Template> split() {
    List<Template> parts = new ArrayList<>();
    int from = 0;
    for (int i = 0; i <= placeholders.size(); i++) {
      if (i == placeholders.size() || placeholders.get(i).isBoundary()) {
        parts.add(
            new Template(literals.subList(from, i + 1), placeholders.subList(from, i), charset));
        from = i + 1;
      }
    }
    return parts;
  }

  /** Whether it has a block or an include, so that its bytes can differ between hits. */
  public boolean isLive() {
    return !placeholders.stream().allMatch(Placeholder::isBoundary);
  }

  public boolean isCompressed() {
    return literals.get(0).isCompressed();
  }

  /** Bytes of heap. */
  public int weight() {
    int weight = 100;
    for (Piece literal : literals) {
      weight += literal.weight();
    }
    for (Placeholder placeholder : placeholders) {
      weight += placeholder.fallback().weight() + placeholder.ref().weight();
    }
    return weight;
  }

  /** With a dictionary, the pieces are written as zstd frames, which only it can read. */
  public void writeTo(Packed.Writer out, @Nullable SiteDictionary dictionary) {
    out.text(charset.name()).number(placeholders.size());
    literals.get(0).writeTo(out, dictionary);
    for (int i = 0; i < placeholders.size(); i++) {
      BlockRef ref = placeholders.get(i).ref();
      out.text(ref.name()).text(ref.site()).number(ref.params().size());
      ref.params().forEach((name, value) -> out.text(name).text(value));
      placeholders.get(i).fallback().writeTo(out, dictionary);
      literals.get(i + 1).writeTo(out, dictionary);
    }
  }

  public static Template readFrom(Packed.Reader in, @Nullable SiteDictionary dictionary) {
    Charset charset = Charset.forName(in.text());
    if (!Charsets.suitsFragments(charset)) {
      throw new IllegalArgumentException("no fragment can be written in " + charset);
    }

    int count = in.count();
    List<Piece> literals = new ArrayList<>();
    List<Placeholder> placeholders = new ArrayList<>();
    literals.add(Piece.readFrom(in, dictionary));
    for (int i = 0; i < count; i++) {
      String name = in.text();
      String site = in.text();
      Map<String, String> params = new HashMap<>();
      for (int left = in.count(); left > 0; left--) {
        params.put(in.text(), in.text());
      }
      placeholders.add(
          new Placeholder(new BlockRef(name, params, site), Piece.readFrom(in, dictionary)));
      literals.add(Piece.readFrom(in, dictionary));
    }
    return new Template(literals, placeholders, charset);
  }
}
