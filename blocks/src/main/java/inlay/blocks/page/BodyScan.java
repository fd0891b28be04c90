package inlay.blocks.page;

import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Scans one decoded body as it arrives. Stored pages go through it too, in one step.
 *
 * <pre>{@code
 * BodyScan scan = scanner.start(head, maxSize);
 * send(scan.feed(chunk)); // for each chunk, in order
 * send(scan.finish(new byte[0]));
 * }</pre>
 *
 * <p>Each step returns all that later bytes cannot change. It holds back an unfinished tag, and a
 * marker or ESI element from its start to its end. {@link SelectorFinder}, {@link HeadSnippet} and
 * {@link Hygiene} say what they hold. If it has to keep more than its limit, it acts as if the body
 * had ended, and returns all later chunks unchanged.
 *
 * <p>Calls must not overlap. A step takes time in proportion to its chunk, but with selectors it
 * may parse the whole page so far, which is too slow for an event loop.
 */
public final class BodyScan {
  /** Offsets are ints, so scanning stops here even if little is kept. */
  private static final int MAX_SCANNED = 1 << 30;

  /** Where cuts overlap, the one that starts first wins. */
  private static final Comparator<Cut> ORDER =
      Comparator.comparingInt(Cut::start)
          .thenComparingInt(Cut::end)
          .thenComparing(cut -> cut.ref() == null ? "" : cut.ref().key())
          .thenComparing(Cut::text);

  private final TextWindow text;
  private final @Nullable HtmlTokenizer tokenizer;
  private final PageCharset charset;
  private final List<CutFinder> finders;
  private final StreamMarkup streamed;
  private final int limit;
  private final Queue<Cut> cuts = new PriorityQueue<>(ORDER);
  private int sent;
  private int placeholderCount;
  private boolean changed;
  private boolean ended;

  /** A body that is not HTML has no {@code tokenizer}. */
  BodyScan(
      TextWindow text,
      @Nullable HtmlTokenizer tokenizer,
      PageCharset charset,
      List<CutFinder> finders,
      StreamMarkup streamed,
      int limit) {
    this.text = text;
    this.tokenizer = tokenizer;
    this.charset = charset;
    this.finders = finders;
    this.streamed = streamed;
    this.limit = limit;
  }

  /** Takes the next bytes, and returns what can be sent now. */
  public ScannedPart feed(byte[] chunk) {
    if (ended) {
      return unchanged(chunk);
    }
    int tokenized = read(chunk);
    List<Cut> found = new ArrayList<>();
    int certain = tokenized;
    for (CutFinder finder : finders) {
      certain = Math.min(certain, finder.advance(tokenized, found));
    }
    cuts.addAll(found);
    int keepFrom = finders.stream().anyMatch(CutFinder::needsWholeText) ? 0 : certain;
    if (text.end() - keepFrom > limit || text.end() > MAX_SCANNED) {
      return finish(new byte[0], false);
    }
    ScannedPart part = release(certain, false);
    text.discardBefore(keepFrom);
    return part;
  }

  /** Takes the last bytes, which may be none, and returns all the rest of the body. */
  public ScannedPart finish(byte[] chunk) {
    return finish(chunk, true);
  }

  private ScannedPart finish(byte[] chunk, boolean bodyEnds) {
    if (ended) {
      return unchanged(chunk);
    }
    ended = true;
    read(chunk);
    List<Cut> found = new ArrayList<>();
    finders.forEach(finder -> finder.finish(found));
    cuts.addAll(found);
    ScannedPart part = release(Integer.MAX_VALUE, bodyEnds);
    text.discardBefore(text.end());
    return part;
  }

  /** How many bytes of the body it keeps in memory now. */
  public int retained() {
    return text.end() - text.start();
  }

  void addBoundary(int offset) {
    cuts.add(new Cut(offset, offset, Placeholder.BOUNDARY.ref(), ""));
  }

  /** Whether anything that it has returned differs from the body. */
  boolean hasChanged() {
    return changed;
  }

  private int read(byte[] chunk) {
    text.append(chunk);
    charset.append(chunk);
    if (tokenizer == null) {
      return text.end();
    }
    for (HtmlTag tag : tokenizer.read()) {
      for (CutFinder finder : finders) {
        finder.accept(tag);
      }
      streamed.accept(tag);
    }
    return tokenizer.position();
  }

  /** Returns the text before {@code certain}, with the cuts that start there. */
  private ScannedPart release(int certain, boolean bodyEnds) {
    List<byte[]> literals = new ArrayList<>();
    List<Placeholder> placeholders = new ArrayList<>();
    var literal = new ByteArrayOutputStream();
    while (!cuts.isEmpty() && cuts.element().start() < certain) {
      Cut cut = cuts.remove();
      if (cut.start() < sent) {
        continue;
      }
      streamed.appendText(literal, text, sent, cut.start());
      sent = cut.end();
      changed = true;
      BlockRef ref = cut.ref();
      if (ref == null || placeholderCount == Scanner.MAX_PLACEHOLDERS) {
        literal.writeBytes(Markup.toBytes(cut.text()));
      } else {
        streamed.appendBefore(literal, ref);
        literals.add(literal.toByteArray());
        literal.reset();
        streamed.appendAfter(literal, ref, cut.text());
        placeholders.add(
            ref.equals(Placeholder.BOUNDARY.ref())
                ? Placeholder.BOUNDARY
                : new Placeholder(ref, Piece.deflate(Markup.toBytes(cut.text()))));
        placeholderCount++;
      }
    }
    int end = Math.max(sent, Math.min(certain, text.end()));
    streamed.appendText(literal, text, sent, end);
    if (bodyEnds) {
      streamed.appendScript(literal);
    }
    literals.add(literal.toByteArray());
    sent = end;
    return new ScannedPart(literals, placeholders, charsetSoFar());
  }

  private ScannedPart unchanged(byte[] chunk) {
    return new ScannedPart(List.of(chunk), List.of(), charsetSoFar());
  }

  private Charset charsetSoFar() {
    return charset.declaredBefore(sent);
  }
}
