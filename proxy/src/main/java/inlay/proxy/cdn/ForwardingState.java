package inlay.proxy.cdn;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import inlay.blocks.store.Position;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeLog;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far a site's purges have been forwarded to one API. It is stored as one value, and replaced
 * only by a node that read the one before, so the cursor never passes a purge that is in neither
 * the backlog nor the CDN.
 */
final class ForwardingState {
  private static final int FORMAT = 1;
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
          .setDefaultSetterInfo(JsonSetter.Value.construct(Nulls.FAIL, Nulls.FAIL));

  private int format = FORMAT;
  private Position cursor = Position.NOWHERE;
  private List<Edition> editions = List.of();
  private String leaseHolder = "";
  private long leaseEnd;
  private long leaseMillis;
  private CdnBacklog backlog = new CdnBacklog();

  /** One set of settings under which pages leave, and the tag of all those pages. */
  record Edition(String siteTag, String hash) {}

  /** A value that cannot be read counts as none. Its cursor is nowhere, so the site is purged. */
  static ForwardingState decode(@Nullable String text) {
    try {
      ForwardingState state = text == null ? null : JSON.readValue(text, ForwardingState.class);
      return state != null && state.format == FORMAT ? state : new ForwardingState();
    } catch (JsonProcessingException unreadable) {
      return new ForwardingState();
    }
  }

  String encode() {
    return JSON.valueToTree(this).toString();
  }

  Position cursor() {
    return cursor;
  }

  CdnBacklog backlog() {
    return backlog;
  }

  /** Takes what the log has after the cursor, and returns whether it has more. */
  boolean take(PurgeLog.Excerpt excerpt, CdnTags tags, long now) {
    if (!excerpt.after().equals(cursor)) {
      cursor = new Position(excerpt.after().epoch(), excerpt.head());
      backlog.restartAt(cursor.number(), tags.site(), now);
      return false;
    }
    for (Purge purge : excerpt.purges()) {
      cursor = new Position(cursor.epoch(), cursor.number() + 1);
      backlog.addPurge(tags.forPurge(purge), tags.site(), cursor.number(), now);
    }
    return !excerpt.purges().isEmpty() && cursor.number() < excerpt.head();
  }

  /**
   * Purges the site whenever the editions that nodes serve have changed. In a rolling change that
   * is when the first node takes the new settings, and again when the last has dropped the old.
   */
  void noteEditions(Set<Edition> served, String site, long now) {
    if (!served.equals(Set.copyOf(editions))) {
      List<String> siteTags =
          Stream.concat(editions.stream(), served.stream()).map(Edition::siteTag).toList();
      backlog.addPurge(siteTags, site, 0, now);
      editions = List.copyOf(served);
    }
  }

  /** Whether another node is calling the CDN. */
  boolean isLeasedToAnother(String node, long now) {
    return !leaseHolder.equals(node) && CallBudget.isAhead(leaseEnd, now, leaseMillis);
  }

  void lease(String node, long millis, long now) {
    leaseHolder = node;
    leaseMillis = millis;
    leaseEnd = now + millis;
  }

  void release() {
    lease("", 0, 0);
  }
}
