package inlay.proxy.accesslog;

import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Redacts secrets in a URL. A value is redacted if its name suggests a secret, if it looks like a
 * random token whatever its name, or if it is a URL that holds either.
 */
public final class Secrets {
  public static final Secrets USUAL = new Secrets(List.of());

  private static final String HIDDEN = "REDACTED";
  private static final int MAX_NESTING = 3;
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "pass|pwd|token|nonce|secret|hash|signature|credential|sess|cookie|csrf|xsrf|jwt|uuid"
              + "|mail|auth(?!or(?!iz))|key(?!word)|security|bearer|ticket|saml|hmac"
              + "|(?<![a-z])(?:code|sig|sid|otp|pw|pin|ppp|state|login|mac)(?![a-z])");
  private static final Pattern PAIR = Pattern.compile("(?<=[?&;#])([^=?&;#]*+)=([^&#]*+)");
  private static final Pattern CREDENTIALS = Pattern.compile("^([^/?#]*+//)[^/?#]*@");
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");
  private static final Pattern LONG_RUN = Pattern.compile("[A-Za-z0-9]{20,}+");
  private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-");

  private final Set<String> more;

  Secrets(List<String> more) {
    this.more =
        more.stream().map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
  }

  /** Takes a path and query, or a whole URL. */
  public String hide(String url) {
    return hide(url, 0);
  }

  private String hide(String url, int depth) {
    String bare = url.indexOf('@') < 0 ? url : CREDENTIALS.matcher(url).replaceFirst("$1");
    if (bare.indexOf('=') < 0) {
      return bare;
    }
    return PAIR.matcher(bare)
        .replaceAll(
            pair ->
                Matcher.quoteReplacement(
                    isSecret(pair.group(1), pair.group(2), depth)
                        ? pair.group(1) + "=" + HIDDEN
                        : pair.group()));
  }

  /** The name is as it stands in a query. */
  public boolean isSecretName(String coded) {
    String name = decode(coded).toLowerCase(Locale.ROOT);
    return more.contains(name) || SECRET_NAME.matcher(name).find();
  }

  private boolean isSecret(String codedName, String codedValue, int depth) {
    String value = decode(codedValue);
    if (value.isEmpty()) {
      return false;
    }
    if (depth == MAX_NESTING || isSecretName(codedName) || looksRandom(value)) {
      return true;
    }
    // A value that was escaped twice shows its pairs only when it is decoded again.
    return !hide(value, depth + 1).equals(value)
        || (!value.equals(codedValue) && value.contains("%") && isSecret("", value, depth + 1));
  }

  private static boolean looksRandom(String value) {
    return value.length() >= 20
        && (UUID.matcher(value).find()
            || LONG_RUN
                .matcher(value)
                .results()
                .anyMatch(run -> !run.group().chars().allMatch(Character::isLowerCase)));
  }

  private static String decode(String text) {
    return text.indexOf('%') < 0
        ? text
        : QueryStringDecoder.decodeComponent(BROKEN_ESCAPE.matcher(text).replaceAll("%25"));
  }
}
