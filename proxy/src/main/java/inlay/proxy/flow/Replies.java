package inlay.proxy.flow;

import inlay.blocks.assemble.Assembly;
import inlay.blocks.assemble.Body;
import inlay.blocks.assemble.Coding;
import inlay.blocks.assemble.HotCopies;
import inlay.proxy.http.Content;
import inlay.proxy.http.Fields;
import inlay.proxy.http.Outcome;
import inlay.proxy.http.Reply;
import inlay.proxy.http.Request;
import inlay.proxy.policy.Codings;
import inlay.proxy.policy.Conditions;
import inlay.proxy.policy.Outgoing;
import inlay.proxy.policy.Reason;
import inlay.proxy.policy.Targets;
import inlay.proxy.store.Page;
import java.util.List;

/** The last step of a request: from what was found and assembled to status, fields and content. */
final class Replies {
  private final Targets targets;
  private final HotCopies hotCopies;
  private final Stragglers stragglers;

  Replies(Targets targets, Tiers tiers) {
    this.targets = targets;
    this.hotCopies = tiers.hotCopies();
    this.stragglers = tiers.stragglers();
  }

  Reply cached(Found.Cached found, Assembly assembly, Filling filling) {
    Request request = filling.request();
    Page page = found.page();
    int status = page.copy().status();
    Fields fields = status / 100 == 3 ? withTracking(request, page.fields()) : page.fields();
    if (filling.isUnshareable()) {
      fields = fields.with("Cache-Control", "private, no-store");
    }
    OwnFields own = OwnFields.of(found, assembly, filling.now());
    String etag = own.etag();
    if (status / 100 == 2
        && !filling.isUnshareable()
        && Conditions.isNotModified(request, etag, fields)) {
      return new Reply(
          304,
          page.notModifiedFields(),
          own.in(Coding.IDENTITY),
          Content.Whole.NONE,
          found.outcome(),
          "");
    }
    Conditions.Range range =
        status == 200 ? Conditions.range(request, etag, fields, assembly.length()) : null;
    Body body =
        range == null
            ? hotCopies.choose(assembly, page.heat(), Codings.accepted(request), filling.now())
            : assembly.plain(range.first(), range.length());
    stragglers.watch(request, page, body);
    return range == null
        ? new Reply(
            status, fields, own.in(body.coding()), new Content.Whole(body), found.outcome(), "")
        : partial(range, body, assembly.length(), fields, own.in(Coding.IDENTITY), found.outcome());
  }

  private static Reply partial(
      Conditions.Range range, Body plain, long size, Fields fields, Fields own, Outcome outcome) {
    if (range.length() == 0) {
      Fields none = Fields.of("Content-Range", "bytes */" + size, "Cache-Control", "no-store");
      return new Reply(416, none, own, Content.Whole.NONE, outcome, "");
    }
    String part =
        "bytes " + range.first() + "-" + (range.first() + range.length() - 1) + "/" + size;
    return new Reply(
        206, fields, own.plus("Content-Range", part), new Content.Whole(plain), outcome, "");
  }

  /** A reply for one reader, whose body is the origin's. */
  Reply relayed(Request request, Found.Relayed found, Fields opened, Content content) {
    Fields fields = Outgoing.relayed(opened, found.reason());
    int status = found.reply().status();
    boolean neutral = !found.asSent();
    String forward =
        found.outcome() != Outcome.BYPASS
            ? "inlay; fwd=uri-miss; detail="
            : "inlay; fwd=bypass; detail=";
    Fields own = Fields.of(Reply.CACHE_STATUS, forward + found.reason().label());
    // The origin saw neither this reader's validators nor their tracking parameters.
    if (neutral && status == 200 && Conditions.isNotModified(request, fields.get("ETag"), fields)) {
      content.discard();
      return new Reply(
          304,
          fields.without("Content-Encoding"),
          own,
          Content.Whole.NONE,
          found.outcome(),
          found.reason().label());
    }
    return new Reply(
        status,
        neutral && status / 100 == 3 ? withTracking(request, fields) : fields,
        own,
        content,
        found.outcome(),
        found.reason().label());
  }

  /** A reply for one reader, whose body was assembled. */
  Reply relayed(Found.Relayed found, Fields opened, Assembly assembly, Filling filling) {
    Request request = filling.request();
    Body body = Coding.GZIP.isIn(Codings.accepted(request)) ? assembly.gzip() : assembly.plain();
    Fields fields = Outgoing.varying(Outgoing.assembled(opened), List.of("Accept-Encoding"));
    if (filling.isUnshareable()) {
      fields = fields.with("Cache-Control", "private, no-store");
    }
    return relayed(request, found, Outgoing.coded(fields, body.coding()), new Content.Whole(body));
  }

  static Reply unavailable(Reason reason) {
    int status =
        switch (reason) {
          case ORIGIN_BUSY -> 503;
          case ORIGIN_TIMEOUT -> 504;
          default -> 502;
        };
    return Reply.error(status, Outcome.ERROR, reason.label());
  }

  private Fields withTracking(Request request, Fields fields) {
    String location = fields.get("Location");
    return location == null
        ? fields
        : fields.with("Location", targets.withTrackingOf(request.target(), location));
  }
}
