package inlay.blocks.dictionary;

import inlay.blocks.store.Packed;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What a site's nodes agree on about its dictionaries.
 *
 * @param entries the newest first
 * @param host the one whose pages the newest was made from
 * @param sources pages that between them had all of the newest one's text at {@code checkedAt}
 * @param position where the purge log was then
 */
record DictionaryList(
    List<Entry> entries,
    String host,
    List<PurgeSubject> sources,
    long checkedAt,
    Position position) {
  static final DictionaryList EMPTY =
      new DictionaryList(List.of(), "", List.of(), 0, new Position("", 0));

  private static final int FORMAT = 1;

  record Entry(String id, long builtAt) {}

  List<String> ids() {
    return entries.stream().map(Entry::id).toList();
  }

  byte[] pack() {
    var out = new Packed.Writer().number(entries.size());
    entries.forEach(entry -> out.text(entry.id()).number(entry.builtAt()));
    out.text(host).number(sources.size());
    sources.forEach(page -> out.text(page.target()).texts(page.tags()));
    return out.number(checkedAt).position(position).pack(FORMAT);
  }

  /** Gives nothing if the value is damaged or of another format. */
  static Optional<DictionaryList> unpack(byte[] value) {
    return Packed.read(FORMAT, value, DictionaryList::read);
  }

  private static DictionaryList read(Packed.Reader in) {
    List<Entry> entries = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      entries.add(new Entry(in.text(), in.number()));
    }
    String host = in.text();
    List<PurgeSubject> sources = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      sources.add(new PurgeSubject(host, in.text(), in.texts()));
    }
    return new DictionaryList(entries, host, sources, in.number(), in.position());
  }
}
