package inlay.proxy.http;

/**
 * Who sent a request, and how.
 *
 * @param address the client's IP address: the connection's, or the one that a trusted proxy gave
 * @param viaTrustedProxy whether the connection came from one of {@code trusted-proxies}
 */
public record ClientInfo(String address, String scheme, boolean viaTrustedProxy) {
  public boolean isLoopback() {
    return address.startsWith("127.") || address.equals("::1");
  }
}
