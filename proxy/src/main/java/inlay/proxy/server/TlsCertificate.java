package inlay.proxy.server;

import inlay.proxy.server.ServerSettings.KeyFiles;
import io.netty.handler.codec.http2.Http2SecurityUtil;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.OpenSslSessionTicketKey;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SupportedCipherSuiteFilter;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.List;

/** A certificate that is ready for handshakes. */
public record TlsCertificate(SslContext context, X509Certificate leaf, List<String> names) {
  public static TlsCertificate of(Pem pem) throws IOException, GeneralSecurityException {
    var alpn =
        new ApplicationProtocolConfig(
            ApplicationProtocolConfig.Protocol.ALPN,
            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
            ApplicationProtocolNames.HTTP_2,
            ApplicationProtocolNames.HTTP_1_1);
    SslContext context =
        SslContextBuilder.forServer(pem.key(), pem.chain())
            .protocols("TLSv1.3", "TLSv1.2")
            .ciphers(Http2SecurityUtil.CIPHERS, SupportedCipherSuiteFilter.INSTANCE)
            .applicationProtocolConfig(alpn)
            .build();
    if (context.sessionContext() instanceof OpenSslSessionContext sessions) {
      // With no keys given, BoringSSL makes and rotates its own, and readers can resume.
      sessions.setTicketKeys(new OpenSslSessionTicketKey[0]);
    }
    return new TlsCertificate(context, pem.leaf(), pem.names());
  }

  /** Throws IllegalArgumentException, saying what is wrong with the files. */
  public static TlsCertificate read(KeyFiles pair) {
    try {
      return of(Pem.read(pair.cert(), pair.key()));
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "cannot use " + pair.cert() + " with " + pair.key() + ": " + e.getMessage(), e);
    }
  }

  /** Whether it is valid for the host, by name or by a wildcard. */
  public boolean covers(String host) {
    return covers(names, host);
  }

  static boolean covers(List<String> names, String host) {
    return names.contains(host)
        || (host.contains(".") && names.contains("*" + host.substring(host.indexOf('.'))));
  }
}
