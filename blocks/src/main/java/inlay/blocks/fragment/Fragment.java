package inlay.blocks.fragment;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Charsets;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Streaming;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.PurgeSubject;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A block's content in this node's memory, ready to splice. */
public final class Fragment {
  public static final int MAX_BYTES = 1 << 20;

  /** Stands for "show the placeholder's own content". */
  public static final Fragment NONE =
      new Fragment("", "", new PurgeStamp(PurgeSubject.tagged(List.of()), 0), 0, 0);

  private final String key;
  private final List<Piece> utf8;
  private final Map<Charset, List<Piece>> inOtherCharsets = new ConcurrentHashMap<>(2);
  private final PurgeStamp stamp;
  private final long madeAt;
  private final long until;
  private final String version;
  private volatile @Nullable Fragment versioned;

  /** {@code until} is the end of its slot, or of its maximum age; times are epoch milliseconds. */
  Fragment(String key, String html, PurgeStamp stamp, long madeAt, long until) {
    this(key, List.of(Piece.deflate(html.getBytes(UTF_8))), stamp, madeAt, until);
  }

  private Fragment(String key, List<Piece> utf8, PurgeStamp stamp, long madeAt, long until) {
    this.key = key;
    this.utf8 = utf8;
    this.version =
        key.isEmpty() ? "" : Long.toString(utf8.get(0).digest() >>> 16, Character.MAX_RADIX);
    this.stamp = stamp;
    this.madeAt = madeAt;
    this.until = until;
  }

  /** What goes in a placeholder's place, in a page of this charset. */
  public List<Piece> filling(Placeholder placeholder, Charset charset) {
    if (key.isEmpty()) {
      return List.of(placeholder.fallback());
    }
    if (charset.equals(UTF_8)) {
      return utf8;
    }
    return inOtherCharsets.computeIfAbsent(
        charset,
        other ->
            Stream.concat(
                    Stream.of(Piece.deflate(Charsets.encode(html(), other))), utf8.stream().skip(1))
                .toList());
  }

  /** A digest of the HTML, so the same on every node; empty for {@link #NONE}. */
  public String version() {
    return version;
  }

  /** This fragment, followed in pages by a comment with its version. */
  Fragment versioned() {
    Fragment made = isNone() ? this : versioned;
    if (made == null) {
      Piece comment = Piece.deflate(Streaming.versionComment(version).getBytes(UTF_8));
      made = new Fragment(key, List.of(utf8.get(0), comment), stamp, madeAt, until);
      versioned = made;
    }
    return made;
  }

  public boolean isNone() {
    return key.isEmpty();
  }

  public String key() {
    return key;
  }

  public String html() {
    return new String(utf8.get(0).plain(), UTF_8);
  }

  public long madeAt() {
    return madeAt;
  }

  public long until() {
    return until;
  }

  public PurgeStamp stamp() {
    return stamp;
  }

  /** Bytes of heap, with room for one other charset and for a zstd frame. */
  int weight() {
    return 400 + key.length() + 3 * utf8.get(0).weight() + 64 * stamp.subject().tags().size();
  }
}
