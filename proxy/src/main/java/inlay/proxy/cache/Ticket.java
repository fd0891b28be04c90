package inlay.proxy.cache;

import inlay.proxy.http.RequestHead;
import inlay.proxy.policy.CacheKey;

/**
 * The state of the cache at the start of a fetch. {@link PageCache} uses it afterwards to tell
 * whether a purge, an invalidation or a later fetch has overtaken this one.
 *
 * @param request selects the variant
 * @param purgeMark the purge clock
 * @param startedAt on {@link System#nanoTime}'s scale, which orders events and never goes back
 */
public record Ticket(CacheKey key, RequestHead request, long purgeMark, long startedAt) {}
