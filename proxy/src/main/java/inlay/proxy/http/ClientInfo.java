package inlay.proxy.http;

/**
 * Who sent a request, and how.
 *
 * @param address the reader's IP address, as far as Inlay believes it
 * @param viaTrustedProxy whether the connection came from one of {@code trusted-proxies}
 */
public record ClientInfo(String address, String scheme, boolean viaTrustedProxy) {
  public boolean isLoopback() {
    return address.startsWith("127.") || address.equals("::1");
  }
}
