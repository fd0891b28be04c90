package inlay.proxy.dictionary;

import inlay.blocks.dictionary.SharedText;
import inlay.blocks.page.Markup;
import inlay.blocks.page.Piece;
import inlay.blocks.page.Template;
import inlay.blocks.store.PurgeSubject;
import inlay.proxy.cache.CacheEntry;
import inlay.proxy.cache.PageCache;
import inlay.proxy.cache.Region;
import inlay.proxy.http.Headers;
import inlay.proxy.http.Url;
import inlay.proxy.policy.Freshness;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Distinct public pages of one host, from this node's memory. A page is <em>current</em> if anyone
 * may read it now. The others are purged or expired: they help a quiet site to tell its theme from
 * its stories, but no text is taken from them.
 *
 * @param pages the current ones first
 * @param count how many there are, which is more than {@code pages} holds if they are large
 * @param currentCount how many of those are current
 */
record PageSample(String host, List<Page> pages, int count, int currentCount) {
  /** Fewer cannot tell a theme from a story. */
  private static final int ENOUGH = 100;

  private static final int ENOUGH_CURRENT_ON_A_QUIET_SITE = 10;

  private static final int MAX_ENTRIES_SCANNED = 20_000;
  private static final int MAX_TITLES_READ = 1_000;
  private static final int MAX_PAGES = 128;
  private static final int MAX_PAGE_BYTES = 2 << 20;
  private static final long MAX_BYTES = 32 << 20;

  /** A page with a lifetime of seconds still shows what is public for this long. */
  private static final long RECENT_MILLIS = Duration.ofMinutes(5).toMillis();

  /** Any other header in a key or variant may be what entitles its reader to the page. */
  private static final Set<String> OPEN_TO_ALL =
      Set.of("accept", "accept-language", "user-agent", "dnt", "save-data");

  private static final Comparator<Page> CURRENT_FIRST =
      Comparator.comparing(page -> !page.isCurrent());

  private static final Pattern TITLE = Pattern.compile("(?i)<title[^<>]{0,200}>([^<]{0,500})");

  /** Marks the plugin's lists of stories and comments. A menu is a list of pages. */
  private static final Pattern LIST_TAG = Pattern.compile("list-(?!page).*|any-list.*|comments.*");

  /**
   * A page's text without its blocks, and with only the markup of lists that change by the hour.
   */
  record Page(CacheEntry entry, boolean isCurrent) implements Supplier<byte[]> {
    @Override
    public byte[] get() {
      List<byte[]> parts =
          entry.response().template().split().stream()
              .map(Page::text)
              .collect(Collectors.toCollection(ArrayList::new));
      List<Region> regions = entry.response().regions().list();
      for (int i = 0; i < regions.size(); i++) {
        if (regions.get(i).tags().stream().anyMatch(LIST_TAG.asMatchPredicate())) {
          parts.set(2 * i + 1, SharedText.repeatedIn(parts.get(2 * i + 1)));
        }
      }
      return SharedText.join(parts.stream());
    }

    private static byte[] text(Template part) {
      return SharedText.join(part.literals().stream().map(Piece::plain));
    }

    private List<Piece> literals() {
      return entry.response().template().literals();
    }

    private long length() {
      return literals().stream().mapToLong(Piece::length).sum();
    }

    PurgeSubject subject() {
      return CacheEntry.subject(entry.key(), entry.response().tags());
    }

    private Url url() {
      return entry.key().url();
    }

    private boolean hasQuery() {
      return !url().target().equals(url().path());
    }

    /** One story under many queries is one page, or an unlisted one could pass for shared text. */
    private String identity() {
      if (!hasQuery()) {
        return url().path();
      }
      Matcher title = TITLE.matcher(Markup.ofBytes(literals().get(0).plain()));
      return url().path() + (title.find() ? " " + title.group(1) : "");
    }
  }

  /** Of the {@code preferred} host, unless only another has enough. */
  static PageSample of(PageCache cache, String preferred, long now) {
    Map<String, List<Page>> byHost =
        cache
            .entries()
            .limit(MAX_ENTRIES_SCANNED)
            .filter(PageSample::isPublic)
            .map(entry -> new Page(entry, isRecent(entry, now) && !cache.isPurged(entry)))
            .filter(page -> page.length() <= MAX_PAGE_BYTES)
            .collect(Collectors.groupingBy(page -> page.url().hostWithoutPort()));
    ToLongFunction<String> currentOn =
        name -> currentOf(byHost.getOrDefault(name, List.of())).size();
    String host =
        byHost.keySet().stream()
            .filter(name -> byHost.getOrDefault(name, List.of()).size() >= ENOUGH)
            .filter(name -> currentOn.applyAsLong(name) > 0)
            .max(
                Comparator.comparing((String name) -> name.equals(preferred))
                    .thenComparingLong(currentOn))
            .orElse(preferred);
    List<Page> distinct = distinct(byHost.getOrDefault(host, List.of()));
    var bytes = new AtomicLong();
    return new PageSample(
        host,
        distinct.stream().takeWhile(page -> bytes.addAndGet(page.length()) <= MAX_BYTES).toList(),
        distinct.size(),
        currentOf(distinct).size());
  }

  private static List<Page> distinct(List<Page> pages) {
    Set<String> seen = new HashSet<>();
    return Stream.concat(
            pages.stream().filter(page -> !page.hasQuery()),
            pages.stream().filter(Page::hasQuery).sorted(CURRENT_FIRST).limit(MAX_TITLES_READ))
        .sorted(CURRENT_FIRST)
        .filter(page -> seen.add(page.identity()))
        .limit(MAX_PAGES)
        .toList();
  }

  List<Page> current() {
    return currentOf(pages);
  }

  private static List<Page> currentOf(List<Page> pages) {
    return pages.stream().filter(Page::isCurrent).toList();
  }

  /** Whether to build from it. Unless the site is {@code quiet}, more current pages will come. */
  boolean isEnough(boolean quiet) {
    return count >= ENOUGH && currentCount >= (quiet ? ENOUGH_CURRENT_ON_A_QUIET_SITE : ENOUGH);
  }

  private static boolean isPublic(CacheEntry entry) {
    Headers ofReader = entry.key().headers().plus(entry.response().variant().values());
    return entry.isCompressedHtml()
        && entry.response().status() == 200
        && entry.key().device().takesCommonPage()
        && ofReader.keep(name -> !OPEN_TO_ALL.contains(name.toLowerCase(Locale.ROOT))).isEmpty();
  }

  private static boolean isRecent(CacheEntry entry, long now) {
    Freshness freshness = entry.freshness();
    return now < Math.max(freshness.expiresAt(), freshness.fetchedAt() + RECENT_MILLIS);
  }
}
