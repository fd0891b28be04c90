package inlay.newsroom.view;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.regex.Pattern;

/**
 * Recognises crawlers and other programs by their User-Agent. It matches generic words rather than
 * product names, so most new crawlers need no entry. The libraries that carry a list cost too much:
 * Yauaa takes 3 s to load and over 100 MB of heap, and browscap-java takes 9 s and 55 MB and misses
 * GPTBot.
 */
final class Bots {
  /** Cubot is a make of phone. Crawlers often include a contact URL, which no browser does. */
  private static final Pattern PROGRAM =
      Pattern.compile(
          String.join(
              "|",
              "(?<!cu)bot(?![a-z])",
              "crawl",
              "spider",
              "slurp",
              "scrap",
              "archiver",
              "https?://",
              "headless",
              "phantomjs",
              "lighthouse",
              "pagespeed",
              "gtmetrix",
              "pingdom",
              "uptime",
              "monitor",
              "statuscake",
              "synthetic",
              "preview",
              "prerender",
              "externalhit",
              "externalagent",
              "fetch",
              "feed",
              "validator",
              "mediapartners",
              "googleother",
              "google-",
              "whatsapp/",
              "embedly",
              "iframely",
              "-user/",
              "wordpress/",
              "inlay",
              "^(curl|wget|httpie|python|java|go-http|libwww|lwp|php|guzzle|ruby|node|undici|axios)",
              "^(apache|postman|insomnia|wrk|k6|hey/|siege|kube-probe|elb-|prometheus|varnish)"),
          Pattern.CASE_INSENSITIVE);

  private final LoadingCache<String, Boolean> verdicts =
      Caffeine.newBuilder()
          .maximumSize(10_000)
          .executor(Runnable::run)
          .build(agent -> agent.isBlank() || PROGRAM.matcher(agent).find());

  boolean isBot(String agent) {
    return verdicts.get(agent);
  }
}
