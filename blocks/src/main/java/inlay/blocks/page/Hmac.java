package inlay.blocks.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** HMAC-SHA256 under one key. Threads may share it. */
public final class Hmac {
  private static final String ALGORITHM = "HmacSHA256";

  private final Mac keyed;

  public Hmac(byte[] key) {
    try {
      keyed = Mac.getInstance(ALGORITHM);
      keyed.init(new SecretKeySpec(key, ALGORITHM));
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JVM has " + ALGORITHM, e);
    }
  }

  public synchronized byte[] of(String text) {
    return keyed.doFinal(text.getBytes(UTF_8));
  }
}
