package inlay.proxy.members;

import inlay.blocks.store.FairShares;
import inlay.blocks.store.Purges;
import java.time.InstantSource;

/** All that a node knows about signed-in readers. It is in memory only, and outlives reloads. */
public record MemberState(
    SessionEndpoints endpoints, Sessions sessions, Agreements agreements, UnsharedPages unshared) {
  public static MemberState empty(Purges purges, InstantSource clock) {
    var endpoints = new SessionEndpoints();
    return new MemberState(
        endpoints,
        new Sessions(endpoints, purges, clock),
        new Agreements(purges),
        new UnsharedPages());
  }

  public void share(FairShares.Member shares) {
    sessions.share(shares);
    agreements.share(shares);
    unshared.share(shares);
  }
}
