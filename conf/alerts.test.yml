# Run with: promtool test rules conf/alerts.test.yml
# In each case the node "bad" must fire the alert, and the node "good" must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="inlay", instance="bad"}', values: 0x40 }
      - { series: 'up{job="inlay", instance="good"}', values: 1 0 1x38 }
    alert_rule_test:
      - { alertname: InlayDown, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical }
            exp_annotations: { summary: "Prometheus cannot reach this node." }

  - interval: 1m
    input_series:
      - { series: 'inlay_responses_total{status="5xx", job="inlay", instance="bad"}', values: 0+30x40 }
      - { series: 'inlay_responses_total{status="2xx", job="inlay", instance="bad"}', values: 0+600x40 }
      - { series: 'inlay_responses_total{status="5xx", job="inlay", instance="good"}', values: 0+6x40 }
      - { series: 'inlay_responses_total{status="2xx", job="inlay", instance="good"}', values: 0+600x40 }
      # A small site's errors are not hidden by a large site on the same node.
      - { series: 'inlay_responses_total{status="5xx", job="inlay", instance="both", site="bad"}', values: 0+30x40 }
      - { series: 'inlay_responses_total{status="2xx", job="inlay", instance="both", site="good"}', values: 0+60000x40 }
    alert_rule_test:
      - { alertname: InlayErrorsForReaders, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayErrorsForReaders
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical }
            exp_annotations: { summary: "Over 2% of replies to readers are 5xx." }
          - exp_labels: { job: inlay, instance: both, site: bad, severity: critical }
            exp_annotations: { summary: "Over 2% of replies to readers are 5xx." }

  - interval: 1m
    input_series:
      - { series: 'inlay_origin_up{server="a", job="inlay", instance="bad"}', values: 0x40 }
      - { series: 'inlay_origin_up{server="a", job="inlay", instance="good"}', values: 1x40 }
    alert_rule_test:
      - { alertname: InlayOriginDown, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayOriginDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical, server: a }
            exp_annotations: { summary: "One of the origin's servers is out of reach. Stale pages cover for it for ten hours at most." }

  - interval: 1m
    input_series:
      - { series: 'inlay_origin_errors_total{kind="timeout", job="inlay", instance="bad"}', values: 0+10x40 }
      - { series: 'inlay_origin_response_seconds_count{status="5xx", job="inlay", instance="bad"}', values: 0+10x40 }
      - { series: 'inlay_origin_response_seconds_count{status="2xx", job="inlay", instance="bad"}', values: 0+100x40 }
      - { series: 'inlay_origin_errors_total{kind="timeout", job="inlay", instance="good"}', values: 0+1x40 }
      - { series: 'inlay_origin_response_seconds_count{status="5xx", job="inlay", instance="good"}', values: 0+1x40 }
      - { series: 'inlay_origin_response_seconds_count{status="2xx", job="inlay", instance="good"}', values: 0+100x40 }
    alert_rule_test:
      - { alertname: InlayOriginFailing, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayOriginFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "Over a tenth of requests to the origin fail, though stale pages may hide it." }

  - interval: 1m
    input_series:
      - { series: 'inlay_origin_response_seconds_bucket{le="2.5", job="inlay", instance="bad"}', values: 0+80x40 }
      - { series: 'inlay_origin_response_seconds_bucket{le="5.0", job="inlay", instance="bad"}', values: 0+100x40 }
      - { series: 'inlay_origin_response_seconds_bucket{le="+Inf", job="inlay", instance="bad"}', values: 0+100x40 }
      - { series: 'inlay_origin_response_seconds_bucket{le="2.5", job="inlay", instance="good"}', values: 0+95x40 }
      - { series: 'inlay_origin_response_seconds_bucket{le="5.0", job="inlay", instance="good"}', values: 0+100x40 }
      - { series: 'inlay_origin_response_seconds_bucket{le="+Inf", job="inlay", instance="good"}', values: 0+100x40 }
    alert_rule_test:
      - { alertname: InlayOriginSlow, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayOriginSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "The origin takes over 2.5 s for a tenth of its answers." }

  - interval: 1m
    input_series:
      - { series: 'inlay_origin_requests_waiting{queue="fetches", job="inlay", instance="bad"}', values: 9x40 }
      - { series: 'inlay_origin_requests_waiting{queue="fetches", job="inlay", instance="good"}', values: 9 9 0x38 }
      - { series: 'inlay_origin_requests_waiting{queue="background", job="inlay", instance="good"}', values: 9x40 }
    alert_rule_test:
      - { alertname: InlayOriginQueueing, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayOriginQueueing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning, queue: fetches }
            exp_annotations: { summary: "Requests keep waiting for their turn at the origin." }

  - interval: 1m
    input_series:
      - { series: 'inlay_addresses_held_back{job="inlay", instance="bad"}', values: 1x40 }
      - { series: 'inlay_addresses_held_back{job="inlay", instance="good"}', values: 0x30 1x9 }
    alert_rule_test:
      - { alertname: InlayAddressHeldBack, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayAddressHeldBack
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "An address floods the origin, or is a proxy that trusted-proxies lacks. The status page names it." }

  - interval: 1m
    input_series:
      - { series: 'inlay_requests_total{outcome="hit", job="inlay", instance="bad"}', values: 0+100x40 }
      - { series: 'inlay_requests_total{outcome="bypass", job="inlay", instance="bad"}', values: 0+200x40 }
      - { series: 'inlay_requests_total{outcome="own", job="inlay", instance="bad"}', values: 0+900x40 }
      - { series: 'inlay_requests_total{outcome="hit", job="inlay", instance="good"}', values: 0+500x40 }
      - { series: 'inlay_requests_total{outcome="bypass", job="inlay", instance="good"}', values: 0+200x40 }
      - { series: 'inlay_requests_total{outcome="own", job="inlay", instance="good"}', values: 0+900x40 }
    alert_rule_test:
      - { alertname: InlayHitRatioLow, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayHitRatioLow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "Under half of requests are hits. The status page says what costs them." }

  - interval: 1m
    input_series:
      - { series: 'inlay_pass_through{job="inlay", instance="bad"}', values: 1x40 }
      - { series: 'inlay_pass_through{job="inlay", instance="good"}', values: 1x20 0x19 }
    alert_rule_test:
      - { alertname: InlayPassThrough, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayPassThrough
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "Pass-through has been on for half an hour, so nothing is cached." }

  - interval: 1m
    input_series:
      - { series: 'inlay_redis_up{job="inlay", instance="bad"}', values: 0x40 }
      - { series: 'inlay_redis_up{job="inlay", instance="good"}', values: 1x40 }
    alert_rule_test:
      - { alertname: InlayRedisDown, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayRedisDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical }
            exp_annotations: { summary: "Redis is out of reach, so lifetimes are shortened and nothing is shared." }

  - interval: 1m
    input_series:
      - { series: 'inlay_purges_pending{job="inlay", instance="bad"}', values: 3x40 }
      - { series: 'inlay_purge_log_up{job="inlay", instance="bad"}', values: 1x40 }
      - { series: 'inlay_purges_pending{job="inlay", instance="good"}', values: 3 0x39 }
      - { series: 'inlay_purge_log_up{job="inlay", instance="good"}', values: 1x40 }
    alert_rule_test:
      - { alertname: InlayPurgesStuck, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayPurgesStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical }
            exp_annotations: { summary: "Purges are not passing between this node and the others." }

  - interval: 1m
    input_series:
      - { series: 'inlay_purge_lag_seconds_bucket{le="1.0", job="inlay", instance="bad"}', values: 0+5x40 }
      - { series: 'inlay_purge_lag_seconds_bucket{le="2.5", job="inlay", instance="bad"}', values: 0+10x40 }
      - { series: 'inlay_purge_lag_seconds_bucket{le="+Inf", job="inlay", instance="bad"}', values: 0+10x40 }
      - { series: 'inlay_purge_lag_seconds_bucket{le="1.0", job="inlay", instance="good"}', values: 0+10x40 }
      - { series: 'inlay_purge_lag_seconds_bucket{le="2.5", job="inlay", instance="good"}', values: 0+10x40 }
      - { series: 'inlay_purge_lag_seconds_bucket{le="+Inf", job="inlay", instance="good"}', values: 0+10x40 }
    alert_rule_test:
      - { alertname: InlayPurgesSlow, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayPurgesSlow
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "Purges take over a second to reach this node, or its clock is ahead." }

  - interval: 1m
    input_series:
      - { series: 'inlay_cdn_lag_seconds{job="inlay", instance="bad", cdn="Varnish a"}', values: 0+60x40 }
      - { series: 'inlay_cdn_lag_seconds{job="inlay", instance="good", cdn="Varnish a"}', values: 12x40 }
    alert_rule_test:
      - { alertname: InlayCdnPurgesStuck, eval_time: 1m, exp_alerts: [] }
      - alertname: InlayCdnPurgesStuck
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical, cdn: Varnish a }
            exp_annotations: { summary: "The CDN is not taking purges, so readers may see old pages." }

  - interval: 1m
    input_series:
      - { series: 'inlay_block_render_seconds_count{block="weather", result="failed", job="inlay", instance="bad"}', values: 0+2x40 }
      - { series: 'inlay_block_render_seconds_count{block="weather", result="ok", job="inlay", instance="bad"}', values: 0x40 }
      - { series: 'inlay_block_render_seconds_count{block="weather", result="failed", job="inlay", instance="good"}', values: 0+1x40 }
      - { series: 'inlay_block_render_seconds_count{block="weather", result="ok", job="inlay", instance="good"}', values: 0+9x40 }
    alert_rule_test:
      - { alertname: InlayBlockFailing, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayBlockFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning, block: weather }
            exp_annotations: { summary: "Most of this block's renders fail, so readers get its fallback." }

  - interval: 1m
    input_series:
      - { series: 'inlay_connections_refused_total{job="inlay", instance="bad"}', values: 0+5x40 }
      - { series: 'inlay_connections_refused_total{job="inlay", instance="good"}', values: 7x40 }
    alert_rule_test:
      - { alertname: InlayConnectionsRefused, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayConnectionsRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: critical }
            exp_annotations: { summary: "Readers are turned away at limits.connections." }

  - interval: 1m
    input_series:
      - { series: 'inlay_certificate_expiry_timestamp_seconds{job="inlay", instance="a", name="late", source="acme"}', values: 1123200x40 }
      - { series: 'inlay_certificate_lifetime_seconds{job="inlay", instance="a", name="late", source="acme"}', values: 7776000x40 }
      - { series: 'inlay_certificate_expiry_timestamp_seconds{job="inlay", instance="a", name="missing", source="acme"}', values: 0x40 }
      - { series: 'inlay_certificate_lifetime_seconds{job="inlay", instance="a", name="missing", source="acme"}', values: 0x40 }
      - { series: 'inlay_certificate_expiry_timestamp_seconds{job="inlay", instance="a", name="due", source="acme"}', values: 2505600x40 }
      - { series: 'inlay_certificate_lifetime_seconds{job="inlay", instance="a", name="due", source="acme"}', values: 7776000x40 }
      - { series: 'inlay_certificate_expiry_timestamp_seconds{job="inlay", instance="a", name="short-lived", source="acme"}', values: 172800x40 }
      - { series: 'inlay_certificate_lifetime_seconds{job="inlay", instance="a", name="short-lived", source="acme"}', values: 518400x40 }
      - { series: 'inlay_certificate_expiry_timestamp_seconds{job="inlay", instance="a", name="yearly", source="acme"}', values: 2592000x40 }
      - { series: 'inlay_certificate_lifetime_seconds{job="inlay", instance="a", name="yearly", source="acme"}', values: 31536000x40 }
    alert_rule_test:
      - { alertname: InlayCertificateExpiring, eval_time: 10m, exp_alerts: [] }
      - alertname: InlayCertificateExpiring
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: a, severity: critical, name: late, source: acme }
            exp_annotations: { summary: "A certificate is missing, or is near its end and has not been renewed." }
          - exp_labels: { job: inlay, instance: a, severity: critical, name: missing, source: acme }
            exp_annotations: { summary: "A certificate is missing, or is near its end and has not been renewed." }

  - interval: 1m
    input_series:
      - { series: 'inlay_certificate_failures{job="inlay", instance="a", name="bad", source="acme"}', values: 1x40 }
      - { series: 'inlay_certificate_failures{job="inlay", instance="a", name="good", source="acme"}', values: 1x5 0x35 }
    alert_rule_test:
      - { alertname: InlayCertificateFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: InlayCertificateFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: a, severity: warning, name: bad, source: acme }
            exp_annotations: { summary: "A new certificate cannot be had or loaded; the status page says why." }

  - interval: 1m
    input_series:
      - { series: 'inlay_streams_refused_total{job="inlay", instance="bad", reason="limit"}', values: 0+5x40 }
      - { series: 'inlay_streams_refused_total{job="inlay", instance="good", reason="unknown"}', values: 0+5x40 }
    alert_rule_test:
      - { alertname: InlayStreamsRefused, eval_time: 5m, exp_alerts: [] }
      - alertname: InlayStreamsRefused
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning, reason: limit }
            exp_annotations: { summary: "Some open pages do not change, for lack of room under limits.streams." }

  - interval: 1m
    input_series:
      - { series: 'inlay_access_log_dropped_lines_total{job="inlay", instance="bad"}', values: 0+5x40 }
      - { series: 'inlay_access_log_dropped_lines_total{job="inlay", instance="good"}', values: 7x40 }
    alert_rule_test:
      - { alertname: InlayAccessLogDropping, eval_time: 0m, exp_alerts: [] }
      - alertname: InlayAccessLogDropping
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: inlay, instance: bad, severity: warning }
            exp_annotations: { summary: "The access log is losing lines to a slow or full disk." }
