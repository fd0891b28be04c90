package inlay.proxy.cache;

import inlay.blocks.page.SiteDictionary;
import inlay.blocks.page.Template;
import inlay.blocks.store.Packed;
import inlay.blocks.store.Position;
import inlay.proxy.http.Headers;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.Variant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A page as Redis and the disk hold it, with the place in the purge log at which its fetch began.
 */
record PackedPage(StoredResponse response, Position position) {
  static final int FORMAT = 5;

  /** With a dictionary, the body can be read only with it. */
  byte[] pack(@Nullable SiteDictionary dictionary) {
    Freshness freshness = response.freshness();
    var out =
        new Packed.Writer()
            .text(dictionary == null ? "" : dictionary.id())
            .number(response.status())
            .texts(response.headers().pairs())
            .texts(response.variant().names())
            .texts(response.variant().values().pairs())
            .number(freshness.bornAt())
            .number(freshness.fetchedAt())
            .number(freshness.expiresAt())
            .number(freshness.whileRevalidating())
            .number(freshness.ifError())
            .flag(freshness.byOrigin())
            .texts(response.tags())
            .position(position);
    response.template().writeTo(out, dictionary);
    response.regions().writeTo(out);
    return out.pack(FORMAT);
  }

  /** Gives nothing if the value is damaged or of another format, or its dictionary is unknown. */
  static Optional<PackedPage> unpack(
      byte[] value, Function<String, Optional<SiteDictionary>> dictionaries) {
    return Packed.read(FORMAT, value, in -> read(in, dictionaries));
  }

  private static PackedPage read(
      Packed.Reader in, Function<String, Optional<SiteDictionary>> dictionaries) {
    String id = in.text();
    SiteDictionary dictionary =
        id.isEmpty()
            ? null
            : dictionaries
                .apply(id)
                .orElseThrow(() -> new IllegalArgumentException("an unknown dictionary"));
    int status = (int) in.number();
    Headers headers = Headers.of(in.texts());
    var variant = new Variant(in.texts(), Headers.of(in.texts()));
    var freshness =
        new Freshness(in.number(), in.number(), in.number(), in.number(), in.number(), in.flag());
    List<String> tags = Regions.readTags(in);
    Position position = in.position();
    Template template = Template.readFrom(in, dictionary);
    Regions regions = Regions.readFrom(in);
    if (!regions.list().isEmpty() && template.split().size() != 2 * regions.list().size() + 1) {
      throw new IllegalArgumentException("the regions do not match the template");
    }
    return new PackedPage(
        new StoredResponse(status, headers, variant, template, freshness, tags, regions), position);
  }
}
