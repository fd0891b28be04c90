package inlay.proxy.cdn;

import inlay.blocks.store.Position;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.purge.Purge;
import inlay.proxy.purge.PurgeLog;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Opens a CDN's tags, and the stored state of forwarding, to the fuzzer. */
public final class CdnStates {
  private static final CdnTags TAGS = new CdnTags("site");
  private static final CallLimits LIMITS = new CallLimits(30, 25, 300, false, 2_000);
  private static final long NOW = 1_800_000_000_000L;

  private CdnStates() {}

  public static boolean drops(Purge purge, PurgeSubject page) {
    return !Collections.disjoint(
        TAGS.forPurge(purge), TAGS.forResponse(TAGS.of(page), Integer.MAX_VALUE));
  }

  /** Reads a state, takes it through a round in which the CDN is down, and writes it again. */
  public static String afterRound(String stored, Purge purge) {
    ForwardingStore.NodeReport.decode(stored);
    ForwardingState state = ForwardingState.decode(stored);
    state.noteEditions(Set.of(new ForwardingState.Edition(TAGS.site(), "hash")), TAGS.site(), NOW);
    state.take(new PurgeLog.Excerpt(new Position("epoch", 1), List.of(purge), 2), TAGS, NOW);
    state.isLeasedToAnother("node", NOW);
    CdnBacklog backlog = state.backlog();
    List<List<String>> calls = backlog.takeCalls(LIMITS, TAGS.site(), 2, NOW);
    if (!calls.isEmpty()) {
      backlog.record(
          calls,
          Collections.nCopies(calls.size(), CallResult.failed("down")),
          LIMITS,
          TAGS.site(),
          2,
          NOW);
    }
    ForwardingProgress.of(backlog, new CdnBacklog());
    return state.encode();
  }

  /** Whether a stored state has yet to send a purge, or one of the whole site. */
  public static boolean holds(String stored, Purge purge) {
    List<String> waiting = ForwardingState.decode(stored).backlog().names();
    return waiting.contains(TAGS.site()) || waiting.containsAll(TAGS.forPurge(purge));
  }
}
