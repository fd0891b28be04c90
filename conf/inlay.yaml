# Inlay's settings. Only origin is required. To change another, remove the # before its key.
# A value is the default unless its note says "example". ${NAME} and ${NAME:-otherwise} read the environment, and
# paths are relative to this file. `inlay check` tests the file and `inlay reload` applies it; those marked "restart"
# need one.

# The site behind Inlay, or a list of servers that all serve it.
origin: http://127.0.0.1:8080

# Where readers connect; ":80" is every interface. Restart.
listen: 127.0.0.1:6081

# Other hosts get 421. If left out, any host is served, each with its own pages. Example.
#hosts: [news.example, www.news.example]

# Proxies whose X-Forwarded-For and X-Forwarded-Proto are trusted. Even loopback must be listed. Example.
#trusted-proxies: [127.0.0.1, 10.0.0.0/8]

# Whether every connection starts with a PROXY header, which only trusted-proxies may send.
#proxy-protocol: false

# Sends every request to the origin and stores nothing.
#pass-through: false

# Holds the token, pending purges and, without Redis, stories, views, pushed fragments, the purge log and pages.
# One for each node. Restart.
# The default is ~/.local/state/inlay/SITE-PORT. Example.
#state-dir: /var/lib/inlay

# The Redis that nodes share. If left out, the node keeps its data in state-dir. Restart. Example.
#redis: rediss://cache.example:6380
# The CA of Redis's certificate, if Java does not trust it. Restart. Example.
#redis-ca: ca.pem
# The prefix of every Redis key, so that sites can share a Redis. Restart.
#site: inlay

admin:
  # Purges, pushes, stories, metrics and the status page. Do not expose it to the internet. Restart.
  #listen: 127.0.0.1:6082
  # If left out, Inlay generates one and keeps it in state-dir. Example.
  #token: ${INLAY_TOKEN:-}
  # A token that reaches every site of the node. Example.
  #operator-token: ${INLAY_OPERATOR_TOKEN:-}

# HTTPS and HTTP/2. Renewed files are loaded automatically. Examples.
tls:
  # Restart.
  #listen: ":443"
  #cert: fullchain.pem
  #key: privkey.pem
  # More pairs, chosen by the name that the reader asks for.
  #certificates: [{ cert: sport/fullchain.pem, key: sport/privkey.pem }]
  # Gets and renews a certificate for each host that those files do not cover. listen then defaults to ":80".
  #acme:
    #email: ops@news.example
    # The default is Let's Encrypt.
    #directory: https://ca.news.example/acme/directory
    # The CA of the directory's own certificate, if Java does not trust it.
    #ca: ca.pem
    # External account binding, if the authority asks for it.
    #eab: { key-id: from-the-authority, hmac-key: also-from-the-authority-and-written-in-base64url }
    # Encrypts the keys in Redis, and must be the same on every node. The default is admin.token.
    #secret: ${INLAY_ACME_SECRET:-}
    # Hosts that get no certificate.
    #except: [10.0.0.7]

redirect:
  # Sends http to https. The default is true with tls.acme, and otherwise false.
  #https: true
  # The port that readers reach https on, if Inlay's guess is wrong. Example.
  #https-port: 443
  # Sends the site's other hosts to this one. Example.
  #host: news.example

# Strict-Transport-Security, which is off unless max-age is given. Example.
hsts:
  #max-age: 365d
  #subdomains: false
  #preload: false

pages:
  # A page's lifetime when the origin gives none; 0s stores no such page.
  #ttl: 30m
  # For pages and fragments. Java's heap is sized from it. Restart.
  #memory: 256MB
  # For pages in state-dir, from which a node without Redis restarts warm; 0 for none. Restart.
  #disk: 1GB
  # For pages in Redis. Restart.
  #redis-memory: 512MB
  # A larger body streams through and is not stored.
  #max-size: 8MB
  # Keeps a copy for phones and one for the rest, as themes that call wp_is_mobile() need.
  #by-device: true
  # Keeps a copy for search engines' crawlers, for a site that shows them more than readers.
  #search-engines: false
  # A page has its own copy for each value of these request headers. A CDN's headers count only from trusted-proxies.
  # Example.
  #key-headers: [CF-IPCountry]
  # When false, a page with no </html>, as some minifiers leave it, is stored even without a lifetime from the origin.
  #require-closing-tag: true
  # Query parameters to drop, besides utm_*, fbclid and the other known ones. Example.
  #tracking: [campaign, "at_*"]
  # If given, a page's query keeps only these parameters and WordPress's own. Example.
  #parameters: [lang, "filter_*"]
  # Names in the origin's Vary to leave out of the key, when the page is the same whatever they hold. Example.
  #ignore-vary: [User-Agent]
  # The first rule that fits a path gives it a lifetime or bypasses it. Example.
  #rules: [{ path: "/live/*", ttl: 10s }, { path: "/{year}/{month}/*", past: true, ttl: 3d }, { path: "/members/*", bypass: true }]
  # When false, a page with blocks is stored whole until the end of the slot.
  #live-blocks: true
  # Leaves one canonical link and one robots tag in each stored page.
  #hygiene: false
  # Offers browsers a dictionary of the text that pages share, so that later pages are far smaller.
  #dictionary: true

cookies:
  # What a cookie does that neither a list nor evidence clears: bypass or ignore.
  #unknown: bypass
  # Cookies that only scripts read, besides the known ones of analytics, ads and consent. Example.
  #harmless: [newsletter_seen, "poll_*"]
  # Cookies that always bypass, besides those of WordPress and the common shops. Example.
  #session: [paywall_session]
  # A page has its own copy for each value of these cookies. Example.
  #key: [edition]

purge:
  # Who may purge on the readers' port without the token. Example.
  #allow: [10.0.0.5]

# If left out, no access log is written.
access-log:
  # A file, or stdout. Example.
  #path: /var/log/inlay/access.log
  # combined or json.
  #format: combined
  # More query parameters whose values are secret. Example.
  #hide: [invite]

# Hits never reach WordPress, so Inlay calls its scheduler.
cron:
  # The site's public URL; the request still goes to the origin. Example.
  #url: https://news.example/wp-cron.php
  #every: 1m

# A page marks a block with <live-block name="odds" match="7">fallback</live-block>, or a selector marks it. Examples.
blocks:
  # Fetched from the origin once a slot.
  #weather: { source: origin, path: /fragments/weather, params: [city], slot: 10m }
  # Cut from one page and inserted into every page, with no change to the theme.
  #sidebar: { source: origin, path: /, extract: "#most-read", selector: "#most-read" }
  # Sent to the admin port. With live-blocks off, slot bounds the page's life.
  #odds: { source: pushed, params: [match], max-age: 1d, slot: 10m }
  # With stream, a block of any source also changes in pages that are already open.
  #score: { source: pushed, params: [match], stream: true }
  # Made from Inlay's own stories and view counts.
  #popular: { source: popular, slot: 10m, size: 10, template: popular.mustache, words: { name-gb: Britain } }
  #trending: { source: trending, size: 10, link: "/trending/{region}/{page}/" }
  #latest: { source: latest, slot: 10m, size: 10 }
  #section: { source: section, slot: 10m, size: 10 }
  #calendar: { source: calendar, slot: 10m, link: "/{year}/{month}/{day}/" }
  #feed: { source: feed, slot: 1m, size: 10 }
  #preferences: { source: preferences }

newsroom:
  # Where days begin and end, and the language of dates.
  #timezone: UTC
  #locale: en
  # The popular list ranks the last 24 hours until day-starts has passed and the day's first story is settle old.
  # Then it ranks the shortest window that has min-views.
  #day-starts: "07:00"
  #settle: 30m
  #min-views: 20
  # Past this, new stories are refused.
  #max-stories: 500000
  # What counts as a view: requests or beacon. With cdn, the default is beacon.
  #views: requests
  # The header that names a view's region, and each region's refresh period. Examples.
  #region-header: CF-IPCountry
  #regions: { gb: 90m, ie: 4h }
  # Phrases for all blocks. Example.
  #words: { name-gb: Britain, name-ie: Ireland }
  feed:
    # Points for each counter, and how much newer a point makes a story.
    #weights: { like: 10, share: 20 }
    #point: 1m
  preferences:
    # Puts the script that applies a reader's preferences into every page's head.
    #inline: false
    # How the site writes prices, and the default stake.
    #odds: fractional
    #stake: 10
    # The site's own preferences. Example.
    #choices: { edition: [uk, us] }
  # Reads stories from WordPress's REST API, for a site without the plugin.
  import:
    # If left out, stories are imported only by `inlay stories import`. Example.
    #every: 5m
    #types: [posts]
    # Left out, the first of hosts. Example.
    #site: https://news.example

# A CDN in front, which gets each page's tags and lifetime, and every purge. docs/cdn.md has the keys of each kind:
# cloudflare, fastly, bunny, varnish and command.
cdn:
  # Examples.
  #kind: varnish
  #url: http://127.0.0.1:6080
  # The longest that the CDN keeps a page.
  #ttl: 1d
  # Request headers by which you have set the CDN to keep copies apart. Example.
  #vary: [Accept-Language]
  # Calls to its purge API in a minute; the default depends on the kind. Example.
  #rate: 6000
  #timeout: 10s

# Connections to the origin, and limits on them.
upstream:
  # The CA of an https origin's certificate, if Java does not trust it. Example.
  #ca: ca.pem
  # Added to the requests that Inlay makes itself, which carry none of a reader's headers. Example.
  #headers: { X-Origin-Secret: change-me }
  #connect-timeout: 5s
  #timeout: 60s
  # How long a reader waits for the origin before getting a stale page, where there is one.
  #patience: 3s
  # Inlay finds how many requests the origin takes at once. These are ceilings on that, for pages that may be stored
  # and for those that may not.
  #fetches: 64
  #bypasses: 256
  # More wait in one queue; past its size or time, readers get a stale page or 503.
  #queue: 4096
  #queue-timeout: 30s
  # The health check. This is the default with several servers; a single server is not checked by default.
  #health-path: /robots.txt
  #health-every: 2s

# Limits on readers' connections and requests.
limits:
  #connections: 20000
  # Event streams to open pages. Three quarters of connections, unless it is set; 0 turns streaming off.
  #streams: 15000
  # The size of an upload.
  #body: 16GB
  # Between requests; to send a request's headers; for a body to make no progress either way.
  #idle-timeout: 75s
  #header-timeout: 20s
  #stall-timeout: 60s
  # How long responses under way may take once Inlay is told to stop.
  #drain-timeout: 20s

# More sites on this node, each with its own origin, token, rules and blocks. The top level stays a site of its own.
sites:
  # Example.
  #sport: { hosts: [sport.example], origin: "http://127.0.0.1:8081", token: "${SPORT_TOKEN:-}" }
