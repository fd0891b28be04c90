package inlay.proxy.cache;

import inlay.blocks.store.Packed;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How a stored page divides into regions and the rest, which is its shell.
 *
 * @param list in the order in which they stand in the page
 * @param shellTags the tags of the shell
 * @param subject the tags by which a region would name what the page is about, such as its story
 */
public record Regions(List<Region> list, List<String> shellTags, List<String> subject) {

  public static final Regions NONE = new Regions(List.of(), List.of(), List.of());

  /** When the first region expires. */
  public long expiresAt() {
    return list.stream().mapToLong(Region::expiresAt).min().orElse(Long.MAX_VALUE);
  }

  /** The tags of the whole page. */
  public List<String> allTags() {
    return Stream.concat(shellTags.stream(), list.stream().flatMap(each -> each.tags().stream()))
        .distinct()
        .toList();
  }

  /** Whether these regions can stand in the shell that the others were rendered with. */
  boolean fitShellOf(Regions others) {
    return effects().equals(others.effects())
        && Set.copyOf(others.shellTags).containsAll(shellTags);
  }

  private List<String> effects() {
    return list.stream().map(Region::effects).toList();
  }

  Regions with(int index, Region region) {
    List<Region> changed = new ArrayList<>(list);
    changed.set(index, region);
    return new Regions(List.copyOf(changed), shellTags, subject);
  }

  /** A region that shows the page's subject may look different there, as a current link does. */
  boolean showsSubject(Region region) {
    return !Collections.disjoint(subject, region.tags());
  }

  void writeTo(Packed.Writer out) {
    out.number(list.size());
    for (Region region : list) {
      out.text(region.id()).text(region.effects()).texts(region.tags()).number(region.expiresAt());
    }
    out.texts(shellTags).texts(subject);
  }

  static Regions readFrom(Packed.Reader in) {
    List<Region> list = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      list.add(new Region(in.text(), in.text(), readTags(in), in.number()));
    }
    return new Regions(List.copyOf(list), readTags(in), readTags(in));
  }

  /** Interned, since many pages have the same tags. */
  static List<String> readTags(Packed.Reader in) {
    return in.texts().stream().map(String::intern).toList();
  }

  /** Bytes of heap. */
  int weight() {
    return list.stream().mapToInt(Region::weight).sum() + 8 * shellTags.size();
  }
}
