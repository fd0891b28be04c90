package inlay.proxy.acme;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Hmac;
import inlay.blocks.store.KeyValueStore;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.Optional;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * The copies in Redis by which nodes pass keys and certificates to each other, encrypted with
 * AES-GCM. Their names depend on the secret and the authority too, so nodes that differ in either
 * never see or overwrite each other's.
 */
final class SealedStore {
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;
  private static final Duration LIFETIME = Duration.ofDays(400);
  private static final SecureRandom RANDOM = new SecureRandom();

  private final KeyValueStore store;
  private final SecretKeySpec key;
  private final String prefix;

  SealedStore(KeyValueStore store, String secret, URI directory) {
    var hmac = new Hmac(secret.getBytes(UTF_8));
    this.store = store;
    // The token also signs texts that the origin sees. None of those has a line break.
    this.key = new SecretKeySpec(hmac.of("acme\nkey"), "AES");
    this.prefix = "acme:" + HexFormat.of().formatHex(hmac.of("acme\n" + directory), 0, 6) + ":";
  }

  /**
   * Gives the newer of this node's value and the shared one, and shares this node's if that is it.
   * On a tie the shared one wins. Blocks, and throws CompletionException if Redis does not answer.
   */
  <T extends Record> Optional<T> merge(
      String name, Optional<T> own, Class<T> type, Comparator<T> age) {
    String storeKey = prefix + name;
    while (true) {
      Optional<byte[]> sealed = store.get(storeKey).join();
      Optional<T> shared =
          sealed.flatMap(bytes -> open(name, bytes)).flatMap(json -> AcmeJson.read(json, type));
      if (own.isEmpty() || (shared.isPresent() && age.compare(shared.get(), own.get()) >= 0)) {
        return shared;
      }
      byte[] next = seal(name, AcmeJson.write(own.get()));
      if (store.swap(storeKey, sealed.orElse(null), next, LIFETIME).join()) {
        return own;
      }
    }
  }

  private byte[] seal(String name, byte[] plain) {
    byte[] sealed = new byte[NONCE_BYTES + plain.length + TAG_BYTES];
    RANDOM.nextBytes(sealed);
    try {
      cipher(Cipher.ENCRYPT_MODE, name, sealed)
          .doFinal(plain, 0, plain.length, sealed, NONCE_BYTES);
      return sealed;
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JVM has AES-GCM", e);
    }
  }

  /** Empty if it was altered, or was sealed under another name. */
  private Optional<byte[]> open(String name, byte[] sealed) {
    if (sealed.length < NONCE_BYTES + TAG_BYTES) {
      return Optional.empty();
    }
    try {
      Cipher cipher = cipher(Cipher.DECRYPT_MODE, name, sealed);
      return Optional.of(cipher.doFinal(sealed, NONCE_BYTES, sealed.length - NONCE_BYTES));
    } catch (GeneralSecurityException altered) {
      return Optional.empty();
    }
  }

  /** The nonce is the start of {@code sealed}. */
  private Cipher cipher(int mode, String name, byte[] sealed) throws GeneralSecurityException {
    var cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(mode, key, new GCMParameterSpec(8 * TAG_BYTES, sealed, 0, NONCE_BYTES));
    cipher.updateAAD(name.getBytes(UTF_8));
    return cipher;
  }
}
