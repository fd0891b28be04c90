package inlay.newsroom.feed;

import inlay.blocks.store.Tables.Range;
import inlay.blocks.store.Tables.Scored;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a reader has got: the last entry taken from what they follow, and the last from the rest.
 * Stories published meanwhile rank above both, so they shift no page.
 */
record Cursor(int served, Scored followed, Scored discovered) {
  private static final Scored TOP = new Scored("", Range.MOST);
  private static final String PLACE = ",(-?\\d{1,16}),([^,]{0,128})";
  private static final Pattern TEXT = Pattern.compile("(\\d{1,3})" + PLACE + PLACE);

  static Cursor parse(String text) {
    if (text.isEmpty()) {
      return new Cursor(0, TOP, TOP);
    }
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException("cursor must be one that an earlier response gave");
    }
    return new Cursor(
        Integer.parseInt(parts.group(1)),
        new Scored(parts.group(3), Long.parseLong(parts.group(2))),
        new Scored(parts.group(5), Long.parseLong(parts.group(4))));
  }

  String text() {
    return served + "," + place(followed) + "," + place(discovered);
  }

  private static String place(Scored entry) {
    return entry.score() + "," + entry.member();
  }
}
