package inlay.proxy.dictionary;

import inlay.blocks.dictionary.SharedText;
import inlay.blocks.page.SiteDictionary;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Decides from a sample of pages what text the next dictionary has. */
final class DictionaryBuilder {
  private static final int MIN_BYTES = 256;

  /** Enough to notice a new theme, at a fraction of the cost of the whole sample. */
  private static final int PAGES_TO_COMPARE = 24;

  private final PageSample sample;
  private final Optional<SiteDictionary> previous;

  /** How much of the shared text the previous dictionary must have, to be kept. */
  private final double neededShare;

  DictionaryBuilder(PageSample sample, Optional<SiteDictionary> previous, Duration ageOfPrevious) {
    this.sample = sample;
    this.previous = previous;
    this.neededShare = ageOfPrevious.toDays() == 0 ? 0.5 : 0.75;
  }

  /** For when the previous one is still all on current pages: a new one, if it lacks too much. */
  Optional<SiteDictionary> improvement() {
    List<PageSample.Page> few = sample.current().stream().limit(PAGES_TO_COMPARE).toList();
    if (restOfPrevious(new SharedText(few)).isPresent()) {
      return Optional.empty();
    }
    return sharedText()
        .filter(shared -> restOfPrevious(shared).isEmpty())
        .flatMap(shared -> dictionary(shared.toDictionary()));
  }

  /**
   * For when there is no previous one, or some of its text has gone. Unless the theme has moved on,
   * it only loses that text. What took the text's place, such as a date or a headline, would soon
   * go too, and each browser would have to download another.
   */
  Optional<SiteDictionary> replacement() {
    return sharedText()
        .flatMap(shared -> dictionary(restOfPrevious(shared).orElseGet(shared::toDictionary)));
  }

  /** Nothing while most of what the sample shares is on no current page, as after a redesign. */
  private Optional<SharedText> sharedText() {
    var ofAll = new SharedText(sample.pages());
    return Optional.of(ofAll.on(sample.current()))
        .filter(current -> 2 * current.toDictionary().length >= ofAll.toDictionary().length);
  }

  /** The previous one's part of the shared text, if that is enough of it. */
  private Optional<byte[]> restOfPrevious(SharedText shared) {
    return previous
        .map(dictionary -> shared.within(dictionary.text()).toDictionary())
        .filter(rest -> rest.length >= neededShare * shared.toDictionary().length);
  }

  private static Optional<SiteDictionary> dictionary(byte[] text) {
    return text.length < MIN_BYTES ? Optional.empty() : Optional.of(new SiteDictionary(text));
  }
}
