package inlay.proxy.flow;

import static java.util.concurrent.CompletableFuture.completedFuture;

import inlay.blocks.fragment.Block;
import inlay.blocks.fragment.Fragment;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Placeholder;
import inlay.blocks.page.Template;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Request;
import inlay.proxy.policy.Cacheability;
import inlay.proxy.policy.ContentCodings;
import inlay.proxy.policy.Directives;
import inlay.proxy.policy.Freshness;
import inlay.proxy.policy.MediaType;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.ResponseHeaders;
import inlay.proxy.policy.Variant;
import inlay.proxy.store.Page;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes a page out of a whole body: decodes, judges, scans and compresses it, on a worker. */
final class PageMaker {
  /** Below this, gzip's own framing eats the gain. */
  private static final int MIN_COMPRESSED = 256;

  /** How long a page may show a block's fallback when blocks are set in for good. */
  private static final long FALLBACK_LIFETIME_MILLIS = 10_000;

  /** A copy to store, or the reason that there is none. */
  record Made(Page.@Nullable Copy copy, @Nullable Reason refusal) {}

  private final Rules rules;
  private final Cacheability cacheability;

  PageMaker(Rules rules, Cacheability cacheability) {
    this.rules = rules;
    this.cacheability = cacheability;
  }

  Made make(Request cause, Variant sent, int status, Cacheability.Storable head, byte[] received) {
    Headers headers = head.headers();
    // No coding makes nothing out of a body, so this one was cut before it began.
    if (status == 200 && received.length == 0 && headers.has("Content-Encoding")) {
      return new Made(null, Reason.BROKEN);
    }
    boolean decodable = ContentCodings.canDecode(headers);
    Optional<byte[]> plain =
        decodable ? ContentCodings.decode(headers, received, rules.maxSize()) : Optional.empty();
    if (plain.isEmpty()) {
      return new Made(null, decodable ? Reason.TOO_LARGE : Reason.CODING);
    }
    Cacheability.Verdict verdict = cacheability.ofBody(status, head, plain.get());
    if (verdict instanceof Cacheability.Refused refused) {
      return new Made(null, refused.reason());
    }
    Optional<Template> scanned = rules.scanner().scan(Rules.input(cause, headers, plain.get()));
    Template template = scanned.orElseGet(() -> whole(headers, plain.get()));
    Freshness freshness = ((Cacheability.Storable) verdict).freshness();
    return new Made(
        new Page.Copy(
            status,
            ResponseHeaders.withoutTags(ResponseHeaders.decoded(headers)),
            sent.narrowedTo(rules.policy().variesBy(headers)),
            template,
            freshness,
            ResponseHeaders.tags(headers)),
        null);
  }

  private static Template whole(Headers headers, byte[] body) {
    boolean compress =
        body.length >= MIN_COMPRESSED
            && MediaType.of(headers).isCompressible()
            && !Directives.parse(headers.text("Cache-Control")).has("no-transform");
    return Template.of(compress ? Piece.deflate(body) : Piece.verbatim(body));
  }

  /** With live blocks switched off, sets them into the page, which then ends with their slots. */
  CompletableFuture<Page.Copy> settle(Page.Copy copy, long now) {
    List<Placeholder> placeholders = copy.template().placeholders();
    if (rules.live() || placeholders.stream().allMatch(Placeholder::isInclude)) {
      return completedFuture(copy);
    }
    List<CompletableFuture<Fragment>> fragments =
        placeholders.stream()
            .map(
                placeholder ->
                    Optional.ofNullable(rules.blocks().get(placeholder.ref().name()))
                        .map(block -> block.resolve(placeholder.ref()))
                        .orElse(completedFuture(Fragment.NONE)))
            .toList();
    return CompletableFuture.allOf(fragments.toArray(CompletableFuture<?>[]::new))
        .thenApplyAsync(
            all -> setIn(copy, fragments.stream().map(CompletableFuture::join).toList(), now));
  }

  private Page.Copy setIn(Page.Copy copy, List<Fragment> fragments, long now) {
    Template template = copy.template();
    Freshness freshness = copy.freshness();
    Set<String> tags = new LinkedHashSet<>(copy.tags());
    List<Piece> literals = new ArrayList<>();
    List<Placeholder> includes = new ArrayList<>();
    var literal = new ByteArrayOutputStream();
    for (int i = 0; i < fragments.size(); i++) {
      Placeholder placeholder = template.placeholders().get(i);
      Block block = rules.blocks().get(placeholder.ref().name());
      Fragment fragment = fragments.get(i);
      literal.writeBytes(template.literals().get(i).plain());
      if (block == null) {
        literals.add(Piece.deflate(literal.toByteArray()));
        literal.reset();
        includes.add(placeholder);
      } else {
        fragment
            .filling(placeholder, template.charset())
            .forEach(piece -> literal.writeBytes(piece.plain()));
        tags.addAll(fragment.stamp().subject().tags());
        long goodUntil = fragment.until() > now ? fragment.until() : now + FALLBACK_LIFETIME_MILLIS;
        freshness = freshness.endingBy(Math.min(goodUntil, block.slotEnd(placeholder.ref(), now)));
      }
    }
    literal.writeBytes(template.literals().get(fragments.size()).plain());
    literals.add(Piece.deflate(literal.toByteArray()));
    return new Page.Copy(
        copy.status(),
        ResponseHeaders.assembled(copy.headers()),
        copy.variant(),
        new Template(literals, includes, template.charset()),
        freshness,
        List.copyOf(tags));
  }
}
