# The demo's settings. Slots are seconds long, where a real site's are minutes, so that you can watch them turn.
trusted-proxies: [127.0.0.1, "::1", "${DEMO_ADDRESS}"] # the simulated readers come by way of this machine
origin: http://${DEMO_ORIGIN}
state-dir: state
pages: { memory: 32MB }
newsroom:
  timezone: "${DEMO_ZONE}"
  locale: en-GB
  settle: 0s
  region-header: Demo-Region
  regions: { coast: 10m, islands: 10m }
  preferences: { inline: true, choices: { text: [large] } }
  words:
    name-coast: the coast
    name-islands: the islands
    name-text: Text size
    name-large: Large
    name-city: City
    name-business: Business
    name-science: Science
    name-sport: Sport
    name-culture: Culture
    trending-region: Trending on {name}
blocks:
  weather: { source: origin, path: /fragments/weather, slot: 5s }
  ferries: { source: origin, path: /ferries/, extract: "#ferries", selector: "#ferries", slot: 10s }
  odds: { source: pushed, params: [race], max-age: 1m }
  popular: { source: popular, slot: 5s, size: 6 }
  trending: { source: trending, size: 5, link: "/trending/{region}/{page}/" }
  latest: { source: latest, size: 5 }
  picks: { source: section, size: 5 }
  calendar: { source: calendar }
  feed: { source: feed, slot: 5s, size: 6 }
  preferences: { source: preferences }
