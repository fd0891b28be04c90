package inlay.blocks.fragment;

import inlay.blocks.store.Packed;
import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeStamp;
import inlay.blocks.store.PurgeSubject;
import java.util.List;
import java.util.Optional;

/**
 * A fragment as it is stored. Pushed fragments are users' data: a new format must still read this
 * one.
 *
 * @param version orders the pushes to one key; 0 for a rendered fragment
 * @param position where the purge log stood before the content was made
 */
record StoredFragment(
    String html, PurgeSubject subject, Position position, long version, long madeAt, long until) {
  static final long UNVERSIONED = -1;

  private static final int FORMAT = 1;

  static Optional<StoredFragment> unpack(byte[] value) {
    return Packed.read(
        FORMAT,
        value,
        in ->
            new StoredFragment(
                in.text(),
                new PurgeSubject(in.text(), in.text(), in.texts()),
                in.position(),
                in.number(),
                in.number(),
                in.number()));
  }

  byte[] pack() {
    return new Packed.Writer()
        .text(html)
        .text(subject.host())
        .text(subject.target())
        .texts(subject.tags())
        .position(position)
        .number(version)
        .number(madeAt)
        .number(until)
        .pack(FORMAT);
  }

  boolean isSameAs(Fragment held) {
    return held.madeAt() == madeAt
        && held.until() == until
        && held.stamp().subject().equals(subject)
        && held.html().equals(html)
        && !held.isNone();
  }

  /** A tombstone: expired and empty, but with its version. */
  StoredFragment erased() {
    return new StoredFragment("", PurgeSubject.tagged(List.of()), position, version, madeAt, 0);
  }

  /** Whether this push is newer: by version if both have one, and otherwise by time. */
  boolean supersedes(StoredFragment other) {
    return (version != other.version && other.version != UNVERSIONED)
        ? version > other.version
        : madeAt > other.madeAt;
  }

  Fragment toFragment(String key, long mark) {
    return new Fragment(key, html, new PurgeStamp(subject, mark), madeAt, until);
  }
}
