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
import java.io.File;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The TLS contexts, chosen by the name that a reader asks for and renewed when their files change.
 */
public final class Certificates {
  private static final Logger LOG = LoggerFactory.getLogger(Certificates.class);
  private static final int DNS_NAME = 2;

  record Loaded(SslContext context, List<String> names) {}

  private final List<KeyFiles> pairs;
  private final List<List<Long>> loadedVersions = new ArrayList<>();
  private final List<Loaded> loaded = new CopyOnWriteArrayList<>();

  public Certificates(List<KeyFiles> pairs) {
    this.pairs = pairs;
    for (KeyFiles pair : pairs) {
      loadedVersions.add(fileVersions(pair));
      loaded.add(load(pair));
    }
  }

  SslContext forHost(@Nullable String host) {
    if (host != null) {
      for (String name : List.of(host, "*" + host.substring(Math.max(0, host.indexOf('.'))))) {
        for (Loaded candidate : loaded) {
          if (candidate.names().contains(name)) {
            return candidate.context();
          }
        }
      }
    }
    return loaded.get(0).context();
  }

  /**
   * Reloads the pairs whose files have changed. If the new files are invalid or do not match, the
   * old pair stays in use. Called from one thread.
   */
  public void renew() {
    for (int i = 0; i < pairs.size(); i++) {
      KeyFiles pair = pairs.get(i);
      List<Long> fileVersions = fileVersions(pair);
      if (!fileVersions.equals(loadedVersions.set(i, fileVersions))) {
        try {
          loaded.set(i, load(pair));
          LOG.info("Loaded the renewed certificate {}", pair.cert());
        } catch (IllegalArgumentException e) {
          LOG.warn("Keeping the old certificate: {}", e.getMessage());
        }
      }
    }
  }

  private static List<Long> fileVersions(KeyFiles pair) {
    File cert = pair.cert().toFile();
    File key = pair.key().toFile();
    return List.of(cert.lastModified(), cert.length(), key.lastModified(), key.length());
  }

  static Loaded load(KeyFiles pair) {
    try {
      var alpn =
          new ApplicationProtocolConfig(
              ApplicationProtocolConfig.Protocol.ALPN,
              ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
              ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
              ApplicationProtocolNames.HTTP_2,
              ApplicationProtocolNames.HTTP_1_1);
      Pem pem = Pem.read(pair.cert(), pair.key());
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
      Collection<List<?>> alternatives =
          Objects.requireNonNullElse(pem.chain().get(0).getSubjectAlternativeNames(), List.of());
      List<String> names =
          alternatives.stream()
              .filter(name -> name.get(0).equals(DNS_NAME))
              .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
              .toList();
      return new Loaded(context, names);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(
          "cannot use " + pair.cert() + " with " + pair.key() + ": " + e.getMessage(), e);
    }
  }
}
