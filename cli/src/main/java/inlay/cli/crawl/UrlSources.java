package inlay.cli.crawl;

import inlay.proxy.config.BadSettings;
import inlay.proxy.http.Url;
import inlay.proxy.origin.InternalClient.BufferedResponse;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * Gathers URLs, each once and in the order given, from arguments, lists and sitemaps.
 *
 * <p>An error in a source that the operator named is thrown. An error inside a sitemap is recorded
 * as a problem, and the other URLs are still read.
 */
public final class UrlSources {
  static final int MAX_BYTES = 64 << 20;
  private static final int MAX_URLS = 1_000_000;
  private static final int MAX_SITEMAPS = 50_000;
  private static final long MAX_CHARACTERS = 256L << 20;

  /**
   * Fetches a sitemap from the site itself: nothing that a sitemap names is reached in any other
   * way.
   */
  public interface Loader {
    BufferedResponse load(Url url, int limit) throws IOException, InterruptedException;
  }

  private final Set<Url> pages = new LinkedHashSet<>();
  private final Set<Url> sitemaps = new HashSet<>();
  private final Queue<Url> unread = new ArrayDeque<>();
  private final List<String> problems = new ArrayList<>();
  private final Loader loader;
  private final Optional<Url> base;
  private final Consumer<String> notes;
  private long characters;

  public UrlSources(Loader loader, Optional<Url> base, Consumer<String> notes) {
    this.loader = loader;
    this.base = base;
    this.notes = notes;
  }

  /** A URL is a page unless its path ends as a sitemap's does; anything else names a file. */
  public void add(String source, InputStream standardInput)
      throws IOException, InterruptedException {
    if (isUrl(source) && !source.matches("(?i)[^?#]*//[^?#]*/[^?#]*\\.xml(\\.gz)?([?#].*)?")) {
      page(parse(source));
    } else {
      addList(source, standardInput);
    }
  }

  /** A sitemap or a list, from a URL, a file or, for a hyphen, standard input. */
  public void addList(String source, InputStream standardInput)
      throws IOException, InterruptedException {
    String name = source.equals("-") ? "standard input" : source;
    try {
      if (isUrl(source)) {
        sitemaps.add(parse(source));
        read(name, fetch(parse(source)));
      } else {
        read(name, open(source, standardInput));
      }
    } catch (IllegalArgumentException e) {
      throw new BadSettings(name + ": " + e.getMessage());
    }
    for (Url next = unread.poll(); next != null; next = unread.poll()) {
      try {
        addLocations(next.toString(), Sitemap.parse(text(fetch(next))));
      } catch (IOException | IllegalArgumentException e) {
        problems.add((e instanceof IOException ? "" : next + ": ") + e.getMessage());
      }
    }
  }

  public List<Url> pages() {
    return List.copyOf(pages);
  }

  /** Sitemaps and entries that could not be read. */
  public List<String> problems() {
    return problems;
  }

  private static boolean isUrl(String source) {
    return source.contains("://");
  }

  private static Url parse(String source) {
    try {
      return Url.parse(source.strip());
    } catch (IllegalArgumentException e) {
      throw new BadSettings(ReportText.quote(source, 80) + ": " + e.getMessage());
    }
  }

  private static byte[] open(String source, InputStream standardInput) {
    try (InputStream in = source.equals("-") ? standardInput : new FileInputStream(source)) {
      return bounded(in);
    } catch (IOException e) {
      throw new BadSettings(
          "cannot read "
              + e.getMessage()
              + "; expected a file, or a URL that starts with http:// or https://");
    }
  }

  private byte[] fetch(Url sitemap) throws IOException, InterruptedException {
    Url url = sitemap;
    for (int hop = 0; hop <= Url.MAX_REDIRECTS; hop++) {
      BufferedResponse response;
      try {
        response = loader.load(url, MAX_BYTES);
      } catch (IOException e) {
        throw new IOException(url + ": " + e.getMessage(), e);
      }
      if (response.status() == 200) {
        return response.body();
      }
      String refusal =
          url
              + ": answered "
              + response.status()
              + (response.status() == 421
                  ? ", since its host is not in hosts; download it and name the file"
                  : "");
      url =
          url.redirect(response.status(), response.headers())
              .orElseThrow(() -> new IOException(refusal));
    }
    throw new IOException(sitemap + ": redirects more than " + Url.MAX_REDIRECTS + " times");
  }

  private void read(String name, byte[] content) {
    String text = text(content);
    if (text.stripLeading().startsWith("<")) {
      addLocations(name, Sitemap.parse(text));
    } else {
      new UrlList(name, base, notes).read(text, this::page);
    }
  }

  private static String text(byte[] content) {
    boolean gzip = content.length > 1 && content[0] == 0x1f && content[1] == (byte) 0x8b;
    try {
      byte[] plain =
          gzip ? bounded(new GZIPInputStream(new ByteArrayInputStream(content))) : content;
      var text = new StringWriter(plain.length);
      new YamlUnicodeReader(new ByteArrayInputStream(plain)).transferTo(text);
      return text.toString();
    } catch (CharacterCodingException e) {
      throw new IllegalArgumentException("not UTF-8 text; save it as plain text in UTF-8", e);
    } catch (IOException e) {
      throw new IllegalArgumentException("the gzip is damaged or cut short", e);
    }
  }

  private static byte[] bounded(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_BYTES + 1);
    if (bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException("over " + (MAX_BYTES >> 20) + " MB; split it");
    }
    return bytes;
  }

  private void addLocations(String name, Sitemap sitemap) {
    for (String location : sitemap.locations()) {
      try {
        Url url = Url.parse(location);
        if (!sitemap.index()) {
          page(url);
        } else if (sitemaps.add(url)) {
          unread.add(url);
          count(url.target());
        }
      } catch (IllegalArgumentException e) {
        String problem =
            name + ": " + e.getMessage() + ", not \"" + ReportText.quote(location, 80) + "\"";
        problems.add(problem);
        count(problem);
      }
    }
  }

  private void page(Url url) {
    if (pages.add(url)) {
      count(url.target());
    }
  }

  private void count(String kept) {
    characters += kept.length();
    if (pages.size() + problems.size() > MAX_URLS
        || sitemaps.size() > MAX_SITEMAPS
        || characters > MAX_CHARACTERS) {
      throw new BadSettings(
          "too much for one run, which takes "
              + ReportText.count(MAX_URLS, "URL")
              + ", of "
              + (MAX_CHARACTERS >> 20)
              + " MB in all, from "
              + ReportText.count(MAX_SITEMAPS, "sitemap")
              + "; split it");
    }
  }
}
