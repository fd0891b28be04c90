package inlay.proxy.stream;

import inlay.blocks.page.BlockRef;

/** Opens {@link Subscription} to the fuzzer. */
public final class Subscriptions {
  private Subscriptions() {}

  public static BlockRef blockOf(String subscription) {
    return Subscription.parse(subscription, "").ref();
  }
}
