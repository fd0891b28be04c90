package inlay.proxy.store;

import inlay.blocks.page.Template;
import inlay.blocks.store.Packed;
import inlay.blocks.store.Position;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.util.List;
import java.util.Optional;

/** A page as nodes share it, with the place in the purge log at which its fetch began. */
record StoredPage(Page.Copy copy, Position position) {
  private static final int FORMAT = 3;

  byte[] pack() {
    Freshness freshness = copy.freshness();
    var out =
        new Packed.Writer()
            .number(copy.status())
            .texts(copy.headers().pairs())
            .texts(copy.variant().names())
            .texts(copy.variant().values().pairs())
            .number(freshness.bornAt())
            .number(freshness.fetchedAt())
            .number(freshness.expiresAt())
            .number(freshness.whileRevalidating())
            .number(freshness.ifError())
            .flag(freshness.byOrigin())
            .texts(copy.tags())
            .position(position);
    copy.template().writeTo(out);
    return out.pack(FORMAT);
  }

  /** Gives nothing if the value is damaged or of another format. */
  static Optional<StoredPage> unpack(byte[] value) {
    return Packed.read(FORMAT, value, StoredPage::read);
  }

  private static StoredPage read(Packed.Reader in) {
    int status = (int) in.number();
    Headers headers = Headers.of(in.texts());
    var variant = new Variant(in.texts(), Headers.of(in.texts()));
    var freshness =
        new Freshness(in.number(), in.number(), in.number(), in.number(), in.number(), in.flag());
    List<String> tags = in.texts().stream().map(String::intern).toList();
    Position position = in.position();
    return new StoredPage(
        new Page.Copy(status, headers, variant, Template.readFrom(in), freshness, tags), position);
  }
}
