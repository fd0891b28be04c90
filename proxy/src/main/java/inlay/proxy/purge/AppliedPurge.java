package inlay.proxy.purge;

import java.time.Duration;
import java.time.Instant;

/**
 * A purge that has taken effect on this node.
 *
 * @param submitted when a node accepted it, by that node's clock
 * @param lag from then until it took effect here; never negative
 */
public record AppliedPurge(Purge purge, Instant submitted, Duration lag) {}
