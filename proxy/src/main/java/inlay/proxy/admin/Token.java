package inlay.proxy.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import inlay.blocks.page.Digest;
import inlay.proxy.http.RequestHead;
import inlay.proxy.http.Response;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The bearer token that every admin endpoint requires, except health and metrics. */
public final class Token {
  private static final String SCHEME = "Bearer ";

  private final String text;
  private final byte[] digest;

  public Token(String text) {
    this.text = text;
    this.digest = Digest.of(text.getBytes(UTF_8));
  }

  /** Reads the token that Inlay made for itself, making it first if there is none. */
  public static Token inFile(Path file) throws IOException {
    if (!Files.exists(file) || Files.readString(file).isBlank()) {
      byte[] random = new byte[24];
      new SecureRandom().nextBytes(random);
      Files.deleteIfExists(file);
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      Files.writeString(file, HexFormat.of().formatHex(random) + "\n");
    }
    return new Token(Files.readString(file).strip());
  }

  public String text() {
    return text;
  }

  /** Compares in constant time. */
  public boolean admits(RequestHead request) {
    return sentWith(request).filter(this::equals).isPresent();
  }

  public static Optional<Token> sentWith(RequestHead request) {
    return Optional.ofNullable(request.header(HttpHeaderNames.AUTHORIZATION))
        .filter(header -> header.regionMatches(true, 0, SCHEME, 0, SCHEME.length()))
        .map(header -> new Token(header.substring(SCHEME.length()).strip()));
  }

  /** By digest, as is the hash code, so the time that a lookup takes tells nothing of the text. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Token token && MessageDigest.isEqual(digest, token.digest);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(digest);
  }

  static Response unauthorized(String message) {
    return Json.error(401, message).with("WWW-Authenticate", "Bearer realm=\"inlay\"");
  }
}
