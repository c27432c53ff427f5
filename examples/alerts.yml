# Prometheus alert rules for a service that embeds Stela. docs/observability.md describes the metrics.
groups:
  - name: stela-store
    rules:
      - alert: StelaServiceDown
        expr: stela_service_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "No service answers for the store on {{ $labels.instance }}"
          action: "`stela status STORE` says whether it is gone or hung."

      - alert: StelaNotReady
        expr: stela_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The store on {{ $labels.instance }} takes no appends"
          action: "`stela health STORE` names the cause."

      - alert: StelaDiskFillingUp
        expr: predict_linear(stela_disk_free_bytes[1h], 6 * 3600) < stela_disk_min_free_bytes
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "At this rate, {{ $labels.instance }} refuses appends within six hours"

      - alert: StelaCommitsSlow
        expr: histogram_quantile(0.99, rate(stela_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "One commit in a hundred takes {{ $value | humanizeDuration }} or more"

      - alert: StelaWritesStalled
        expr: rate(stela_write_stall_seconds_total[10m]) > 0.1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Writes wait for compactions {{ $value | humanizePercentage }} of the time"

      - alert: StelaManyConflicts
        expr: rate(stela_commit_conflicts_total[10m]) > 0.2 * rate(stela_commit_duration_seconds_count[10m])
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Over a fifth of the commits on {{ $labels.instance }} meet a conflict"

  - name: stela-delivery
    rules:
      - alert: StelaDeadLetters
        expr: stela_dead_letters > 0
        labels: {severity: page}
        annotations:
          summary: "Dead letters in the {{ $labels.kind }} {{ $labels.name }}: {{ $value }}"
          action: "`stela outbox list STORE --name NAME` shows their errors."

      - alert: StelaBrokerDown
        expr: stela_destination_up == 0 or stela_source_up == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is in an outage; nothing is lost"
          action: "`stela health STORE` has the last error."

      - alert: StelaEventsWaiting
        expr: stela_oldest_pending_age_seconds > 600 unless stela_paused == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "An event has waited {{ $value | humanizeDuration }} for {{ $labels.name }}"

      - alert: StelaDeliveryStopped
        expr: stela_pending_events > 0 and stela_running == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} has events pending, but does not run"

      - alert: StelaLeftPaused
        expr: stela_paused == 1
        for: 4h
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is still paused"

      - alert: StelaConsumerBehind
        expr: stela_consumer_lag_seconds > 600
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.name }} is {{ $value | humanizeDuration }} behind"

      - alert: StelaProjectionFailed
        expr: stela_projection_failed == 1
        labels: {severity: page}
        annotations:
          summary: "An error has stopped the projection {{ $labels.name }}"
