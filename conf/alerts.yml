# Prometheus alert rules for Inlay. InlayDown expects a scrape job with "inlay" in its name.
# On a node with several sites, an alert about a site has its name in the label "site".
groups:
  - name: inlay
    rules:
      - alert: InlayDown
        expr: up{job=~".*inlay.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Prometheus cannot reach this node." }

      - alert: InlayErrorsForReaders
        expr: >-
          sum by (job, instance, site) (rate(inlay_responses_total{status="5xx"}[5m]))
          / sum by (job, instance, site) (rate(inlay_responses_total[5m])) > 0.02
          and sum by (job, instance, site) (rate(inlay_responses_total{status="5xx"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Over 2% of replies to readers are 5xx." }

      - alert: InlayOriginDown
        expr: inlay_origin_up == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "One of the origin's servers is out of reach. Stale pages cover for it for ten hours at most." }

      - alert: InlayOriginFailing
        expr: >-
          sum by (job, instance, site) (rate(inlay_origin_errors_total[5m]))
          + sum by (job, instance, site) (rate(inlay_origin_response_seconds_count{status="5xx"}[5m]))
          > 0.1 * sum by (job, instance, site) (rate(inlay_origin_response_seconds_count[5m])) + 0.02
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Over a tenth of requests to the origin fail, though stale pages may hide it." }

      - alert: InlayOriginSlow
        expr: histogram_quantile(0.9, sum by (job, instance, site, le) (rate(inlay_origin_response_seconds_bucket[5m]))) > 2.5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The origin takes over 2.5 s for a tenth of its answers." }

      - alert: InlayOriginQueueing
        expr: inlay_origin_requests_waiting{queue!="background"} > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "Requests keep waiting for their turn at the origin." }

      - alert: InlayAddressHeldBack
        expr: inlay_addresses_held_back > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "An address floods the origin, or is a proxy that trusted-proxies lacks. The status page names it." }

      - alert: InlayHitRatioLow
        expr: >-
          sum by (job, instance, site) (rate(inlay_requests_total{outcome=~"hit|stale"}[5m]))
          / sum by (job, instance, site) (rate(inlay_requests_total{outcome!~"own|refused"}[5m])) < 0.5
          and sum by (job, instance, site) (rate(inlay_requests_total{outcome!~"own|refused"}[5m])) > 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Under half of requests are hits. The status page says what costs them." }

      - alert: InlayPassThrough
        expr: inlay_pass_through == 1
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Pass-through has been on for half an hour, so nothing is cached." }

      - alert: InlayRedisDown
        expr: inlay_redis_up == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Redis is out of reach, so lifetimes are shortened and nothing is shared." }

      - alert: InlayPurgesStuck
        expr: inlay_purges_pending > 0 or inlay_purge_log_up == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "Purges are not passing between this node and the others." }

      - alert: InlayPurgesSlow
        expr: histogram_quantile(0.9, sum by (job, instance, site, le) (rate(inlay_purge_lag_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Purges take over a second to reach this node, or its clock is ahead." }

      - alert: InlayCdnPurgesStuck
        expr: inlay_cdn_lag_seconds > 60
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "The CDN is not taking purges, so readers may see old pages." }

      - alert: InlayBlockFailing
        expr: >-
          sum by (job, instance, site, block) (rate(inlay_block_render_seconds_count{result="failed"}[5m]))
          > sum by (job, instance, site, block) (rate(inlay_block_render_seconds_count{result="ok"}[5m]))
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Most of this block's renders fail, so readers get its fallback." }

      - alert: InlayConnectionsRefused
        expr: rate(inlay_connections_refused_total[5m]) > 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "Readers are turned away at limits.connections." }

      - alert: InlayCertificateExpiring
        # The last sixth of its life, and the last two weeks at most.
        expr: >-
          inlay_certificate_expiry_timestamp_seconds - time()
          < clamp_max(inlay_certificate_lifetime_seconds / 6, 14 * 86400)
        for: 15m
        labels: { severity: critical }
        annotations: { summary: "A certificate is missing, or is near its end and has not been renewed." }

      - alert: InlayCertificateFailing
        expr: inlay_certificate_failures > 0
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "A new certificate cannot be had or loaded; the status page says why." }

      - alert: InlayStreamsRefused
        expr: rate(inlay_streams_refused_total{reason="limit"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Some open pages do not change, for lack of room under limits.streams." }

      - alert: InlayAccessLogDropping
        expr: rate(inlay_access_log_dropped_lines_total[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "The access log is losing lines to a slow or full disk." }
