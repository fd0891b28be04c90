package inlay.proxy.cdn;

import static java.util.Objects.requireNonNull;

import inlay.blocks.store.Batches;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * The tags that a CDN has yet to purge, and the decision of which to send now. It does no I/O.
 *
 * <p>A tag is sent once every node has applied its purge, since the CDN could otherwise fetch the
 * old page again. It is repeated a little later, for a response that was on its way at the time,
 * and for a CDN whose own tiers are purged in no order. A slow node holds a purge up for half a
 * second; the tag is then sent early, and twice more when that node has it.
 *
 * <p>No tag is dropped. When they are too many to hold or to send soon, the site's tag takes their
 * place, and Inlay absorbs the misses.
 */
final class CdnBacklog {
  static final int MAX_TAGS = 5_000;
  private static final long WAIT_FOR_NODES_MILLIS = 500;
  private static final long WIDEN_PAST_MILLIS = 5_000;
  private static final int CALLS_AT_ONCE = 8;

  /** How long pushes and repeats may wait, so that half of the tokens stay for purges. */
  private static final long YIELD_MILLIS = 30_000;

  private enum Stage {
    UNSENT,
    SENT_EARLY,
    SENT
  }

  /**
   * @param since when it entered its stage
   * @param number the place in the purge log that nodes must have read to
   * @param urgent whether it is for a purge, and not only for pushes
   */
  private record Waiting(Stage stage, long since, long number, boolean urgent) {
    Waiting and(Waiting later) {
      return stage == Stage.UNSENT
          ? new Waiting(
              stage,
              Math.min(since, later.since),
              Math.max(number, later.number),
              urgent || later.urgent)
          : new Waiting(later.stage, later.since, Math.max(number, later.number), later.urgent);
    }
  }

  private final Map<String, Waiting> tags = new LinkedHashMap<>();
  private final CallBudget budget = new CallBudget();
  private String error = "";
  private long lastLagMillis;
  private long widenings;

  void addPurge(Collection<String> names, String site, long number, long since) {
    add(names, site, new Waiting(Stage.UNSENT, since, number, true));
    budget.shortenBackOff();
  }

  void addPush(Collection<String> names, String site, long now) {
    add(names, site, new Waiting(Stage.UNSENT, now, 0, false));
  }

  private void add(Collection<String> names, String site, Waiting waiting) {
    for (String name : names) {
      Waiting whole = tags.get(site);
      boolean covered = whole != null && whole.stage() == Stage.UNSENT && !CdnTags.isSiteWide(name);
      tags.merge(covered ? site : name, waiting, Waiting::and);
      if (tags.size() > MAX_TAGS) {
        widen(site, waiting.since());
      }
    }
    if (names.contains(site)) {
      mergeInto(site, waiting.since());
    }
  }

  /** Moves another backlog's tags here, and keeps to the limits that it has met. */
  void takeOver(CdnBacklog other, String site, long now) {
    if (!other.tags.isEmpty()) {
      addPurge(other.names(), site, 0, other.unsentSince().orElse(now));
    }
    budget.restrictTo(other.budget);
    other.tags.clear();
    other.error = "";
  }

  /** Purges the whole site, for a purge log that has gone on from an unknown place. */
  void restartAt(long number, String site, long now) {
    tags.replaceAll((name, old) -> new Waiting(old.stage(), old.since(), number, old.urgent()));
    addPurge(List.of(site), site, number, now);
  }

  /**
   * The calls to make now, whose tokens this spends.
   *
   * @param readByAll how far every node has read the purge log
   */
  List<List<String>> takeCalls(CallLimits limits, String site, long readByAll, long now) {
    if (budget.isWaiting(now)) {
      return List.of();
    }
    double tokens = budget.tokens(limits, now);
    List<String> due = due(limits, readByAll, now);
    if (due.size() > limits.tagsPerCall()
        && due.size() > limits.tagsFor(tokens + limits.refillIn(WIDEN_PAST_MILLIS))) {
      widen(site, now);
      due = due(limits, readByAll, now);
    }
    long pressing = due.stream().filter(name -> isPressing(waiting(name), now)).count();
    int spare = limits.tagsFor(tokens - limits.burst() / 2.0);
    // Others fill up the calls that pressing tags need anyway.
    int needed = limits.tagsFor(Math.min(tokens, limits.cost((int) pressing)));
    int count =
        Math.min(
            Math.min(due.size(), Math.max(needed, spare)), CALLS_AT_ONCE * limits.tagsPerCall());
    if (count > 0) {
      budget.spend(limits.cost(count), limits, now);
    }
    return Batches.of(due.subList(0, count), limits.tagsPerCall());
  }

  /** Takes the results of {@link #takeCalls}, before which nothing else may have changed this. */
  void record(
      List<List<String>> calls,
      List<CallResult> results,
      CallLimits limits,
      String site,
      long readByAll,
      long now) {
    budget.record(results, limits, now);
    error = "";
    boolean malformed = false;
    for (int i = 0; i < calls.size(); i++) {
      CallResult result = results.get(i);
      if (result.kind() == CallResult.Kind.ACCEPTED) {
        calls.get(i).forEach(name -> advance(name, readByAll, now));
      } else {
        error = result.error();
        malformed |=
            result.kind() == CallResult.Kind.REJECTED
                && !calls.get(i).stream().allMatch(CdnTags::isSiteWide);
      }
    }
    if (malformed) {
      widen(site, now);
    }
  }

  private void advance(String name, long readByAll, long now) {
    Waiting sent = waiting(name);
    if (sent.stage() == Stage.UNSENT) {
      lastLagMillis = Math.max(0, now - sent.since());
    }
    if (sent.stage() == Stage.SENT) {
      tags.remove(name);
    } else {
      Stage next = sent.number() <= readByAll ? Stage.SENT : Stage.SENT_EARLY;
      tags.put(name, new Waiting(next, now, sent.number(), sent.urgent()));
    }
  }

  /** The pressing ones come first. */
  private List<String> due(CallLimits limits, long readByAll, long now) {
    return tags.keySet().stream()
        .filter(name -> isDue(waiting(name), limits, readByAll, now))
        .sorted(Comparator.comparing(name -> !isPressing(waiting(name), now)))
        .toList();
  }

  private static boolean isDue(Waiting tag, CallLimits limits, long readByAll, long now) {
    return switch (tag.stage()) {
      case UNSENT -> tag.number() <= readByAll || hasWaited(tag, WAIT_FOR_NODES_MILLIS, now);
      case SENT_EARLY -> tag.number() <= readByAll;
      case SENT -> hasWaited(tag, limits.repeatMillis(), now);
    };
  }

  private static boolean isPressing(Waiting tag, long now) {
    return (tag.urgent() && tag.stage() != Stage.SENT) || hasWaited(tag, YIELD_MILLIS, now);
  }

  private static boolean hasWaited(Waiting tag, long millis, long now) {
    return !CallBudget.isAhead(tag.since() + millis, now, millis);
  }

  private void widen(String site, long now) {
    widenings++;
    mergeInto(site, now);
  }

  /** The tag of another site stays. It is this site's under earlier settings. */
  private void mergeInto(String site, long now) {
    var whole = new Waiting(Stage.UNSENT, now, 0, true);
    for (Waiting each : tags.values()) {
      whole = each.and(whole);
    }
    tags.keySet().removeIf(name -> !CdnTags.isSiteWide(name));
    tags.put(site, whole);
  }

  private Waiting waiting(String name) {
    return requireNonNull(tags.get(name));
  }

  List<String> names() {
    return List.copyOf(tags.keySet());
  }

  /** Since when the oldest tag that the CDN has never taken has waited. */
  OptionalLong unsentSince() {
    return tags.values().stream()
        .filter(tag -> tag.stage() == Stage.UNSENT)
        .mapToLong(Waiting::since)
        .min();
  }

  /** Why the last calls failed; empty if they did not. */
  String error() {
    return error;
  }

  long lastLagMillis() {
    return lastLagMillis;
  }

  long widenings() {
    return widenings;
  }
}
