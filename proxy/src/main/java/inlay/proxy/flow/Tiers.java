package inlay.proxy.flow;

import inlay.blocks.assemble.HotCopies;
import inlay.blocks.store.Purges;
import inlay.blocks.store.Purges.Verdict;
import inlay.proxy.store.Flights;
import inlay.proxy.store.MemoryPages;
import inlay.proxy.store.Page;
import inlay.proxy.store.SharedPages;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.Executor;

/**
 * What a node keeps across a reload of its settings.
 *
 * @param shared absent on a single node, where it could only repeat what is in memory
 */
public record Tiers(
    MemoryPages memory,
    Optional<SharedPages> shared,
    Flights<Fetched> flights,
    HotCopies hotCopies,
    Buffers buffers,
    SlowClientLimiter stragglers,
    Purges purges,
    InstantSource clock,
    Executor workers) {

  void store(Page page) {
    if (page.verdict(purges, page.provenance().configHash()) != Verdict.HARD) {
      memory.put(page);
    }
  }

  void remove(Page page) {
    memory.remove(page);
    shared.ifPresent(tier -> tier.remove(page));
  }
}
