package inlay.blocks.page;

/** The part of a growing text that is still needed. Offsets count from the whole text's start. */
final class TextWindow {
  private final StringBuilder kept = new StringBuilder();
  private int start;

  static TextWindow of(String text) {
    var window = new TextWindow();
    window.append(text);
    return window;
  }

  void append(String text) {
    kept.append(text);
  }

  void discardBefore(int offset) {
    kept.delete(0, offset - start);
    start = offset;
  }

  int start() {
    return start;
  }

  int end() {
    return start + kept.length();
  }

  char charAt(int offset) {
    return kept.charAt(offset - start);
  }

  String substring(int from, int to) {
    return kept.substring(from - start, to - start);
  }

  /** Where {@code text} next stands, or -1. */
  int indexOf(String text, int from) {
    int found = kept.indexOf(text, from - start);
    return found < 0 ? -1 : start + found;
  }

  boolean has(int offset, String text) {
    return offset + text.length() <= end()
        && charAt(offset) == text.charAt(0)
        && substring(offset, offset + text.length()).equals(text);
  }

  /** Whether {@code lowerCase} stands here in any ASCII letter case. */
  boolean hasInAnyCase(int offset, String lowerCase) {
    if (offset + lowerCase.length() > end()) {
      return false;
    }
    for (int i = 0; i < lowerCase.length(); i++) {
      char c = charAt(offset + i);
      if ((c >= 'A' && c <= 'Z' ? c | 0x20 : c) != lowerCase.charAt(i)) {
        return false;
      }
    }
    return true;
  }
}
