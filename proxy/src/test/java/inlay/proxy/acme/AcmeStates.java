package inlay.proxy.acme;

import java.time.Duration;
import java.util.Optional;

/** Opens the stored forms of ACME's state to the fuzzer. */
public final class AcmeStates {
  private static final long NOW = 1_800_000_000_000L;

  private AcmeStates() {}

  public static byte[] host() {
    return AcmeJson.write(
        HostState.NONE.renewed(NOW, "pem", NOW - 1, NOW + 1_000_000).ordering(NOW));
  }

  /** Reads a host's state, fails an order for it, and writes it again. */
  public static Optional<byte[]> afterOrder(byte[] stored) {
    return AcmeJson.read(stored, HostState.class)
        .map(
            state -> {
              state.status("news.example", Optional.empty(), Optional.empty());
              return AcmeJson.write(
                  state.withShortestBackoff().ordering(NOW).failed(NOW, "down", Duration.ZERO));
            });
  }

  public static Optional<byte[]> repackAccount(byte[] stored) {
    return AcmeJson.read(stored, AccountKey.class).map(AcmeJson::write);
  }
}
