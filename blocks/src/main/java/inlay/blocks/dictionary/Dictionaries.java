package inlay.blocks.dictionary;

import inlay.blocks.page.SiteDictionary;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.Purges;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A site's dictionaries as one node last read them.
 *
 * <p>Anyone may download the newest, so it is handed out only while all of its text is on pages
 * that the site still serves. A takedown must purge every page that shows the text, and so one of
 * the dictionary's source pages. Using a dictionary that a browser or a stored page already has
 * discloses nothing, and needs no such check.
 */
public final class Dictionaries {
  /** Bounds how long text stays on offer after it has left the site with no purge. */
  private static final long CHECK_HOLDS_MILLIS = Duration.ofMinutes(10).toMillis();

  private static final long FIRST_PAUSE_MILLIS = 5_000;

  final @Nullable String stored;
  final DictionaryList list;
  final List<SiteDictionary> all;
  private final Purges purges;
  private final List<PurgeStamp> sources;
  private volatile boolean sourceWasPurged;

  /** {@code stored} is the list as the store holds it, and {@code all} has its dictionaries. */
  Dictionaries(
      @Nullable String stored, DictionaryList list, List<SiteDictionary> all, Purges purges) {
    this.stored = stored;
    this.list = list;
    this.all = all;
    this.purges = purges;
    long mark = all.isEmpty() ? Purges.UNTRUSTED : purges.adopt(list.position());
    this.sources = list.sources().stream().map(page -> new PurgeStamp(page, mark)).toList();
    this.sourceWasPurged = mark == Purges.UNTRUSTED;
  }

  public boolean isEmpty() {
    return all.isEmpty();
  }

  public Optional<SiteDictionary> newest() {
    return all.stream().findFirst();
  }

  /** The only host on which the newest is offered, since another's readers may not see its text. */
  public String host() {
    return list.host();
  }

  public Optional<SiteDictionary> withId(String id) {
    return all.stream().filter(dictionary -> dictionary.id().equals(id)).findFirst();
  }

  /** The one that an Available-Dictionary header names, if browsers may still use it. */
  public @Nullable SiteDictionary namedBy(String availableDictionary) {
    for (int i = 0; i < Math.min(all.size(), SiteDictionary.MAX_IN_USE); i++) {
      if (all.get(i).isNamedBy(availableDictionary)) {
        return all.get(i);
      }
    }
    return null;
  }

  /** The newest, if it may be handed out. */
  public @Nullable SiteDictionary onOffer(long now) {
    for (int i = 0; i < sources.size() && !sourceWasPurged; i++) {
      if (sources.get(i).verdict(purges) != Purges.Verdict.VALID) {
        sourceWasPurged = true;
      }
    }
    return sourceWasPurged || checkHasExpired(now) || purges.disconnectedSince() != 0
        ? null
        : all.get(0);
  }

  /** Whether no node has lately found pages with all of the newest one's text, or there is none. */
  public boolean checkHasExpired(long now) {
    return Math.abs(now - list.checkedAt()) >= CHECK_HOLDS_MILLIS;
  }

  public int bytesOnOffer(long now) {
    SiteDictionary offered = onOffer(now);
    return offered == null ? 0 : offered.text().length;
  }

  /** How long ago the newest was built. */
  public Duration age(long now) {
    return Duration.ofMillis(all.isEmpty() ? 0 : Math.abs(now - list.entries().get(0).builtAt()));
  }

  /** Browsers download each new dictionary, so the pause triples with each one of the last day. */
  public boolean mayBeReplaced(long now) {
    long recent =
        list.entries().stream()
            .filter(entry -> Math.abs(now - entry.builtAt()) < Duration.ofDays(1).toMillis())
            .count();
    return recent == 0 || age(now).toMillis() >= FIRST_PAUSE_MILLIS * Math.pow(3, recent - 1.0);
  }
}
