package inlay.proxy.purge;

import inlay.proxy.http.Url;
import java.net.IDN;
import java.util.Locale;

/**
 * One thing that a purge names. A host is kept in lower case without its port, and an empty one
 * means any host. Paths are path and query as they are keyed. {@code toString} is for operators.
 */
public sealed interface Target {
  /** One URL, in both schemes and every variant. If it has no query, then with any query too. */
  record ExactUrl(String host, String path) implements Target {
    public ExactUrl {
      host = bare(host);
    }

    @Override
    public String toString() {
      return "url " + host + path;
    }
  }

  record Tag(String name) implements Target {
    @Override
    public String toString() {
      return "tag " + name;
    }
  }

  /** Every URL whose path and query start with this text. */
  record Prefix(String host, String path) implements Target {
    public Prefix {
      host = bare(host);
    }

    @Override
    public String toString() {
      return "prefix " + host + path;
    }
  }

  record Host(String name) implements Target {
    public Host {
      name = bare(name);
    }

    @Override
    public String toString() {
      return "host " + name;
    }
  }

  /** Every URL whose path and query hold a match of this RE2 expression. */
  record Pattern(String host, String regex) implements Target {
    public Pattern {
      host = bare(host);
      Regexes.compile(regex);
    }

    /** Text that every matching URL starts with; may be empty. */
    public String literalPrefix() {
      return Regexes.opening(regex).literal();
    }

    @Override
    public String toString() {
      return "pattern " + (host.isEmpty() ? "" : host + " ") + regex;
    }
  }

  record Everything() implements Target {
    @Override
    public String toString() {
      return "everything";
    }
  }

  private static String bare(String host) {
    String name = Url.withoutPort(host);
    boolean ascii = name.chars().allMatch(c -> c < 0x80);
    String bare = (ascii ? name : IDN.toASCII(name)).toLowerCase(Locale.ROOT);
    // Other nodes normalise the stored name again, which must not change it.
    if (!Url.withoutPort(bare).equals(bare)) {
      throw new IllegalArgumentException("a purge names a host with a colon in it");
    }
    return bare;
  }
}
