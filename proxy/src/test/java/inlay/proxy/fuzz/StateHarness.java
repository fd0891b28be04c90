package inlay.proxy.fuzz;

import static inlay.proxy.fuzz.Harness.require;

import inlay.proxy.acme.AcmeStates;
import inlay.proxy.cdn.CdnStates;
import inlay.proxy.purge.Purge;
import inlay.proxy.server.Pem;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * What is stored for CDNs and ACME. Input is also tried as a certificate and as a key in DER, since
 * base64 would otherwise hide their structure from the fuzzer.
 */
final class StateHarness implements Harness {
  private static final Purge PURGE = Purge.tags(List.of("post-1"));

  private final KeyPair keys;
  private final byte[] certificate;

  /** The key is the same in every run, and so are the mutations of it. */
  StateHarness() {
    try {
      var random = SecureRandom.getInstance("SHA1PRNG");
      random.setSeed(1);
      var generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(256, random);
      keys = generator.generateKeyPair();
      var name = new X500Name("CN=" + Message.HOST);
      certificate =
          new JcaX509v3CertificateBuilder(
                  name, BigInteger.ONE, new Date(0), new Date(0), name, keys.getPublic())
              .build(
                  new JcaContentSignerBuilder("SHA256withECDSA")
                      .setSecureRandom(random)
                      .build(keys.getPrivate()))
              .getEncoded();
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public List<byte[]> seeds() {
    byte[] key = keys.getPrivate().getEncoded();
    String forwarding = CdnStates.afterRound("", PURGE);
    return List.of(
        Harness.bytes(forwarding),
        Harness.bytes(forwarding.replace("\"number\":2", "\"number\":1").replace("\"\"", "null")),
        AcmeStates.host(),
        Harness.bytes(account(key)),
        Harness.bytes(pem("CERTIFICATE", certificate) + pem("PRIVATE KEY", key)),
        certificate,
        key);
  }

  @Override
  public void check(byte[] input) {
    String text = Harness.text(input);
    require(
        CdnStates.holds(CdnStates.afterRound(text, PURGE), PURGE),
        "whatever was stored, a CDN's purge is not lost");
    AcmeStates.afterOrder(input)
        .ifPresent(
            next ->
                require(
                    AcmeStates.afterOrder(next).isPresent(), "a host's state survives a restart"));
    for (byte[] account : List.of(input, Harness.bytes(account(input)))) {
      AcmeStates.repackAccount(account)
          .ifPresent(
              next -> require(AcmeStates.repackAccount(next).isPresent(), "so does an account"));
    }
    checkPem(text);
    checkPem(pem("CERTIFICATE", input) + pem("PRIVATE KEY", keys.getPrivate().getEncoded()));
    checkPem(pem("CERTIFICATE", certificate) + pem("PRIVATE KEY", input));
  }

  private static void checkPem(String text) {
    Pem pair;
    try {
      pair = Pem.parse(text);
    } catch (IOException | GeneralSecurityException refusal) {
      return;
    }
    try {
      require(
          Pem.parse(pair.text()).chain().size() == pair.chain().size(), "a stored chain is whole");
    } catch (IOException | GeneralSecurityException e) {
      throw new AssertionError("broken: a pair that was taken can be stored", e);
    }
  }

  private String account(byte[] privateKey) {
    Base64.Encoder base64 = Base64.getEncoder();
    return "{\"privateKey\":\"%s\",\"publicKey\":\"%s\"}"
        .formatted(
            base64.encodeToString(privateKey),
            base64.encodeToString(keys.getPublic().getEncoded()));
  }

  private static String pem(String type, byte[] der) {
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
        .formatted(type, Base64.getMimeEncoder().encodeToString(der));
  }
}
