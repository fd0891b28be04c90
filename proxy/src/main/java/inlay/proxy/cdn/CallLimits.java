package inlay.proxy.cdn;

/**
 * What a CDN's purge API takes, as a token bucket.
 *
 * @param countsTags whether each tag costs a token, and not each call
 * @param repeatMillis how long after a purge it is sent again
 */
record CallLimits(
    int tagsPerCall, int burst, int perMinute, boolean countsTags, long repeatMillis) {
  /** The tokens that purging so many tags costs. */
  int cost(int tags) {
    return countsTags ? tags : (tags + tagsPerCall - 1) / tagsPerCall;
  }

  /** How many tags these tokens pay for. */
  int tagsFor(double tokens) {
    return ((int) Math.max(0, tokens)) * (countsTags ? 1 : tagsPerCall);
  }

  double refillIn(long millis) {
    return perMinute * (millis / 60_000.0);
  }

  CallLimits withRate(int otherPerMinute) {
    return new CallLimits(tagsPerCall, burst, otherPerMinute, countsTags, repeatMillis);
  }
}
