package inlay.proxy.acme;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.Comparator;

/** The key of the ACME account that all nodes use, as it is stored: PKCS#8 and X.509, in base64. */
record AccountKey(String privateKey, String publicKey) {
  /** Every key is as good as another, so the one that was shared first stays. */
  static final Comparator<AccountKey> AGE = Comparator.comparingInt(key -> 0);

  /** Refuses a damaged key, with which no order could ever be signed. */
  AccountKey {
    decode(privateKey, publicKey);
  }

  static AccountKey generate() {
    KeyPair pair = newKeyPair();
    Base64.Encoder base64 = Base64.getEncoder();
    return new AccountKey(
        base64.encodeToString(pair.getPrivate().getEncoded()),
        base64.encodeToString(pair.getPublic().getEncoded()));
  }

  /** ECDSA on P-256, for accounts and certificates alike. */
  static KeyPair newKeyPair() {
    try {
      var generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("secp256r1"));
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new AssertionError("every JVM has P-256", e);
    }
  }

  KeyPair pair() {
    return decode(privateKey, publicKey);
  }

  private static KeyPair decode(String privateKey, String publicKey) {
    Base64.Decoder base64 = Base64.getDecoder();
    try {
      var keys = KeyFactory.getInstance("EC");
      return new KeyPair(
          keys.generatePublic(new X509EncodedKeySpec(base64.decode(publicKey))),
          keys.generatePrivate(new PKCS8EncodedKeySpec(base64.decode(privateKey))));
    } catch (GeneralSecurityException e) {
      throw new IllegalArgumentException("not an EC key pair", e);
    }
  }

  @Override
  public String toString() {
    return publicKey;
  }
}
