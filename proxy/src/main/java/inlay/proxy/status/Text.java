package inlay.proxy.status;

/** Shortens text for the status page. */
final class Text {
  private Text() {}

  static String cut(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    boolean splitsPair = Character.isHighSurrogate(text.charAt(length - 1));
    return text.substring(0, splitsPair ? length - 1 : length) + "…";
  }
}
