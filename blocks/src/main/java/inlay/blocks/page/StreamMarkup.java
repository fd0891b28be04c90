package inlay.blocks.page;

import java.io.ByteArrayOutputStream;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes what the stream's script needs into one body: a comment on each side of a streamed block,
 * and the script's tag before {@code </body>}. Comments leave the layout and the theme's selectors
 * as they are. All of it is in the template's literals, so a hit does nothing for it.
 */
final class StreamMarkup {
  private static final Pattern NONCE =
      Pattern.compile(
          "(?i)(?:script|default)-src[^;,']*(?:'[^';,]*'[^;,']*){0,32}?'nonce-([\\w+/=-]+)'");

  private final Streaming streaming;
  private final Set<String> bySelector;
  private String policy;
  private int scriptPlace = CutFinder.NOTHING_PENDING;
  private boolean scriptDue;

  /** {@code policy} is the response's Content-Security-Policy, or empty. */
  StreamMarkup(Streaming streaming, Set<String> bySelector, String policy) {
    this.streaming = streaming;
    this.bySelector = bySelector;
    this.policy = policy;
  }

  void accept(HtmlTag tag) {
    if (tag.isEndTag() && tag.name().equals("body")) {
      scriptPlace = tag.start();
    } else if (tag.opens("meta") && tag.source().contains("'nonce-")) {
      policy += ";" + tag.source();
    }
  }

  /** Called at the end of the body, which may have had no {@code </body>} after its blocks. */
  void appendScript(ByteArrayOutputStream literal) {
    if (scriptDue) {
      scriptDue = false;
      Matcher nonce = NONCE.matcher(policy);
      String attribute = nonce.find() ? " nonce=\"" + nonce.group(1) + "\"" : "";
      append(literal, Streaming.SCRIPT_START + " defer" + attribute + "></script>");
    }
  }

  /** Appends a range of the body, with the script's tag if its place is there. */
  void appendText(ByteArrayOutputStream literal, TextWindow text, int from, int to) {
    if (scriptDue && from <= scriptPlace && scriptPlace < to) {
      text.copy(from, scriptPlace, literal);
      appendScript(literal);
      text.copy(scriptPlace, to, literal);
    } else {
      text.copy(from, to, literal);
    }
  }

  void appendBefore(ByteArrayOutputStream literal, BlockRef ref) {
    if (streaming.blocks().contains(ref.name())) {
      scriptDue = true;
      append(
          literal,
          Streaming.BLOCK_START + ref.key() + " " + streaming.signer().apply(ref) + " />-->");
    }
  }

  /**
   * Keeps the marker's own content, for when the fragment goes. It is in an element and not in the
   * comment, since it may hold comments itself. A selector's content is left out: it is the block
   * as it once was, and may show what has since been taken down.
   */
  void appendAfter(ByteArrayOutputStream literal, BlockRef ref, String fallback) {
    if (streaming.blocks().contains(ref.name())) {
      if (!fallback.isBlank() && !bySelector.contains(ref.name())) {
        append(literal, "<template data-inlay-fallback>" + fallback + "</template>");
      }
      append(literal, Streaming.BLOCK_END);
    }
  }

  private static void append(ByteArrayOutputStream literal, String text) {
    literal.writeBytes(Markup.toBytes(text));
  }
}
