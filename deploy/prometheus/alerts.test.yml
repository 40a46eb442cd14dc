# promtool test rules alerts.test.yml
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: a restart is quiet, and an outage pages
    interval: 1m
    input_series:
      - series: up{instance="yard",job="chunkyard"}
        values: 1 0 1 1 0x10
    alert_rule_test:
      - {eval_time: 2m, alertname: ChunkyardDown, exp_alerts: []}
      - eval_time: 7m
        alertname: ChunkyardDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard, job: chunkyard}
            exp_annotations:
              summary: Prometheus cannot reach the server.
              runbook: docs/operations.md#chunkyarddown

  - name: a server that is no target any more pages
    interval: 1m
    alert_rule_test:
      - eval_time: 3m
        alertname: ChunkyardDown
        exp_alerts:
          - exp_labels: {severity: critical, job: chunkyard}
            exp_annotations:
              summary: Prometheus cannot reach the server.
              runbook: docs/operations.md#chunkyarddown

  - name: a long replay pages
    interval: 1m
    input_series:
      - series: chunkyard_ready{instance="yard"}
        values: 0x10
    alert_rule_test:
      - {eval_time: 4m, alertname: ChunkyardNotReady, exp_alerts: []}
      - eval_time: 6m
        alertname: ChunkyardNotReady
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: The server has been starting or stopping for five minutes, and takes no calls.
              runbook: docs/operations.md#chunkyardnotready

  - name: a save that waits out a restart is quiet, and one that goes on waiting pages
    interval: 1m
    input_series:
      - series: chunkyard_client_oldest_unanswered_save_age_seconds{instance="yard"}
        values: 0 60 0 0+60x5
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardShardSaveUnanswered, exp_alerts: []}
      - eval_time: 6m
        alertname: ChunkyardShardSaveUnanswered
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: A shard has waited two minutes for a save. Its edits exist only in its memory.
              runbook: docs/operations.md#chunkyardshardsaveunanswered

  - name: it stays up when the shard runs out of patience and begins again, and ends once a save is answered
    interval: 1m
    input_series:
      - series: chunkyard_client_oldest_unanswered_save_age_seconds{instance="yard"}
        values: 0+60x4 0+60x4 0x5
    alert_rule_test:
      - eval_time: 7m
        alertname: ChunkyardShardSaveUnanswered
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: A shard has waited two minutes for a save. Its edits exist only in its memory.
              runbook: docs/operations.md#chunkyardshardsaveunanswered
      - {eval_time: 14m, alertname: ChunkyardShardSaveUnanswered, exp_alerts: []}

  - name: free space falls below the reserve
    interval: 1m
    input_series:
      - series: chunkyard_disk_free_bytes{instance="yard"}
        values: 600 600 400x5
      - series: chunkyard_disk_reserve_bytes{instance="yard"}
        values: 500x7
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardDiskFull, exp_alerts: []}
      - eval_time: 4m
        alertname: ChunkyardDiskFull
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: The disk is full, so saves are refused.
              runbook: docs/operations.md#chunkyarddiskfull

  - name: steady growth warns a day ahead
    interval: 1m
    input_series:
      - series: chunkyard_disk_free_bytes{instance="yard"}
        values: 100000-100x90
      - series: chunkyard_disk_reserve_bytes{instance="yard"}
        values: 500x90
    alert_rule_test:
      - {eval_time: 30m, alertname: ChunkyardDiskFilling, exp_alerts: []}
      - eval_time: 70m
        alertname: ChunkyardDiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: The disk is nearly full, or will be within a day.
              runbook: docs/operations.md#chunkyarddiskfilling

  - name: slow growth is quiet
    interval: 1m
    input_series:
      - series: chunkyard_disk_free_bytes{instance="yard"}
        values: 100000-10x90
      - series: chunkyard_disk_reserve_bytes{instance="yard"}
        values: 500x90
    alert_rule_test:
      - {eval_time: 70m, alertname: ChunkyardDiskFilling, exp_alerts: []}

  - name: little room warns without growth
    interval: 1m
    input_series:
      - series: chunkyard_disk_free_bytes{instance="yard"}
        values: 1500x90
      - series: chunkyard_disk_reserve_bytes{instance="yard"}
        values: 500x90
    alert_rule_test:
      - eval_time: 70m
        alertname: ChunkyardDiskFilling
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: The disk is nearly full, or will be within a day.
              runbook: docs/operations.md#chunkyarddiskfilling

  - name: a failed sync pages at once
    interval: 1m
    input_series:
      - series: chunkyard_disk_stopped{instance="yard"}
        values: 0 0 1
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardDiskStopped, exp_alerts: []}
      - eval_time: 2m
        alertname: ChunkyardDiskStopped
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: A sync failed, so nothing is written until a restart.
              runbook: docs/operations.md#chunkyarddiskstopped

  - name: refused saves page once, under their cause
    interval: 1m
    input_series:
      - series: chunkyard_writable{instance="yard"}
        values: 0x12
      - series: chunkyard_disk_stopped{instance="yard"}
        values: 0x3 1x3 0x4
      - series: chunkyard_disk_free_bytes{instance="yard"}
        values: 100x3 9000x8
      - series: chunkyard_disk_reserve_bytes{instance="yard"}
        values: 500x12
    alert_rule_test:
      - {eval_time: 3m, alertname: ChunkyardJournalUnwritable, exp_alerts: []}
      - {eval_time: 7m, alertname: ChunkyardJournalUnwritable, exp_alerts: []}
      - eval_time: 11m
        alertname: ChunkyardJournalUnwritable
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: The journal cannot be written although the disk has room, so saves are refused.
              runbook: docs/operations.md#chunkyardjournalunwritable

  - name: one failure is quiet, and a run of them pages
    interval: 1m
    input_series:
      - series: chunkyard_checkpoint_failures_total{instance="yard"}
        values: 0 1x9 1+60x10
    alert_rule_test:
      - {eval_time: 7m, alertname: ChunkyardCheckpointsFailing, exp_alerts: []}
      - eval_time: 19m
        alertname: ChunkyardCheckpointsFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: Checkpoints keep failing. Saves to one world, or to all, will stop.
              runbook: docs/operations.md#chunkyardcheckpointsfailing

  - name: the journal stays near its limit
    interval: 1m
    input_series:
      - series: chunkyard_journal_bytes{instance="yard"}
        values: 10 90 10 90x10
      - series: chunkyard_journal_limit_bytes{instance="yard"}
        values: 100x13
    alert_rule_test:
      - {eval_time: 6m, alertname: ChunkyardJournalBacklog, exp_alerts: []}
      - eval_time: 9m
        alertname: ChunkyardJournalBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Checkpoints are behind, and saves will soon have to wait for them.
              runbook: docs/operations.md#chunkyardjournalbacklog

  - name: unwritten chunks fill the cache
    interval: 1m
    input_series:
      - series: chunkyard_cache_dirty_bytes{instance="yard"}
        values: 30x6 70x10
      - series: chunkyard_cache_limit_bytes{instance="yard"}
        values: 100x17
    alert_rule_test:
      - {eval_time: 6m, alertname: ChunkyardJournalBacklog, exp_alerts: []}
      - eval_time: 13m
        alertname: ChunkyardJournalBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Checkpoints are behind, and saves will soon have to wait for them.
              runbook: docs/operations.md#chunkyardjournalbacklog

  - name: a damaged chunk pages for an hour
    interval: 1m
    input_series:
      - series: chunkyard_loaded_chunks_total{instance="yard",outcome="damaged"}
        values: 0 0 1x80
      - series: chunkyard_loaded_chunks_total{instance="yard",outcome="absent"}
        values: 0+9x82
      - series: process_uptime_seconds{instance="yard"}
        values: 9000+60x82
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardDamagedChunks, exp_alerts: []}
      - eval_time: 2m
        alertname: ChunkyardDamagedChunks
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard, outcome: damaged}
            exp_annotations:
              summary: A shard asked for a chunk that is damaged.
              runbook: docs/operations.md#chunkyarddamagedchunks
      - {eval_time: 70m, alertname: ChunkyardDamagedChunks, exp_alerts: []}

  - name: damage before the first scrape pages too
    interval: 1m
    input_series:
      - series: chunkyard_loaded_chunks_total{instance="yard",outcome="damaged"}
        values: 3x5
      - series: process_uptime_seconds{instance="yard"}
        values: 10+60x5
    alert_rule_test:
      - eval_time: 2m
        alertname: ChunkyardDamagedChunks
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard, outcome: damaged}
            exp_annotations:
              summary: A shard asked for a chunk that is damaged.
              runbook: docs/operations.md#chunkyarddamagedchunks

  - name: a save that was set aside pages for an hour
    interval: 1m
    input_series:
      - series: chunkyard_saves_quarantined_total{instance="yard"}
        values: 2x70
      - series: process_uptime_seconds{instance="yard"}
        values: 10+60x70
    alert_rule_test:
      - eval_time: 1m
        alertname: ChunkyardSavesQuarantined
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: Answered saves could not be replayed, because their world or chunk is missing or damaged.
              runbook: docs/operations.md#chunkyardsavesquarantined
      - {eval_time: 65m, alertname: ChunkyardSavesQuarantined, exp_alerts: []}

  - name: a passing failure is quiet, and a lasting one warns
    interval: 1m
    input_series:
      - series: chunkyard_loaded_chunks_total{instance="yard",outcome="unavailable"}
        values: 0 1x9 1+60x10
    alert_rule_test:
      - {eval_time: 7m, alertname: ChunkyardLoadsFailing, exp_alerts: []}
      - eval_time: 19m
        alertname: ChunkyardLoadsFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard, outcome: unavailable}
            exp_annotations:
              summary: Chunks cannot be read, and shards keep asking for them.
              runbook: docs/operations.md#chunkyardloadsfailing

  - name: two missed snapshots warn
    interval: 1m
    input_series:
      - series: chunkyard_snapshot_last_success_timestamp_seconds{instance="yard"}
        values: 60x60
      - series: chunkyard_snapshot_interval_seconds{instance="yard"}
        values: 600x60
    alert_rule_test:
      - {eval_time: 30m, alertname: ChunkyardSnapshotOverdue, exp_alerts: []}
      - eval_time: 40m
        alertname: ChunkyardSnapshotOverdue
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: A scheduled world has had no snapshot for two intervals.
              runbook: docs/operations.md#chunkyardsnapshotoverdue

  - name: without a schedule nothing is overdue
    interval: 1m
    input_series:
      - series: chunkyard_snapshot_last_success_timestamp_seconds{instance="yard"}
        values: 0x60
      - series: chunkyard_snapshot_interval_seconds{instance="yard"}
        values: 0x60
    alert_rule_test:
      - {eval_time: 60m, alertname: ChunkyardSnapshotOverdue, exp_alerts: []}

  - name: one failure is quiet, and a run of them warns
    interval: 1m
    input_series:
      - series: chunkyard_snapshot_failures_total{instance="yard"}
        values: 0 1x14 1+2x15
    alert_rule_test:
      - {eval_time: 12m, alertname: ChunkyardSnapshotsFailing, exp_alerts: []}
      - eval_time: 29m
        alertname: ChunkyardSnapshotsFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Snapshots keep failing.
              runbook: docs/operations.md#chunkyardsnapshotsfailing

  - name: an interrupted rollback warns until it is dealt with
    interval: 1m
    input_series:
      - series: chunkyard_rollbacks_interrupted{instance="yard"}
        values: 0x4 1x4 0x4
    alert_rule_test:
      - eval_time: 7m
        alertname: ChunkyardRollbackInterrupted
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: A world may be partly rolled back.
              runbook: docs/operations.md#chunkyardrollbackinterrupted
      - {eval_time: 12m, alertname: ChunkyardRollbackInterrupted, exp_alerts: []}

  - name: a history that cannot be written warns at once
    interval: 1m
    input_series:
      - series: chunkyard_history_failures_total{instance="yard"}
        values: 0x4 60x14
    alert_rule_test:
      - eval_time: 6m
        alertname: ChunkyardHistoryFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: The history of blocks cannot be written.
              runbook: docs/operations.md#chunkyardhistoryfailing
      - {eval_time: 15m, alertname: ChunkyardHistoryFailing, exp_alerts: []}

  - name: a tenth of the saves turn slow
    interval: 1m
    input_series:
      - series: chunkyard_save_seconds_bucket{instance="yard",le="1.0"}
        values: 0+100x15 1590+90x20
      - series: chunkyard_save_seconds_bucket{instance="yard",le="2.5"}
        values: 0+100x36
      - series: chunkyard_save_seconds_bucket{instance="yard",le="+Inf"}
        values: 0+100x36
    alert_rule_test:
      - {eval_time: 15m, alertname: ChunkyardSavesSlow, exp_alerts: []}
      - eval_time: 30m
        alertname: ChunkyardSavesSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: More than one save in a hundred takes over a second.
              runbook: docs/operations.md#chunkyardsavesslow

  - name: a burst is quiet, and lasting overload warns
    interval: 1m
    input_series:
      - series: chunkyard_saves_shed_total{instance="yard"}
        values: 0 500x14 500+50x15
    alert_rule_test:
      - {eval_time: 12m, alertname: ChunkyardSavesShed, exp_alerts: []}
      - eval_time: 29m
        alertname: ChunkyardSavesShed
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Saves keep being turned away because too many are waiting.
              runbook: docs/operations.md#chunkyardsavesshed

  - name: a large fill is quiet, and a lasting backlog warns
    interval: 1m
    input_series:
      - series: chunkyard_relight_backlog_chunks{instance="yard"}
        values: 9000 4000 0x9 5000x15
    alert_rule_test:
      - {eval_time: 11m, alertname: ChunkyardLightBacklog, exp_alerts: []}
      - eval_time: 23m
        alertname: ChunkyardLightBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Light is falling behind the edits.
              runbook: docs/operations.md#chunkyardlightbacklog

  - name: late light warns
    interval: 1m
    input_series:
      - series: chunkyard_relight_lag_seconds_bucket{instance="yard",le="5.0"}
        values: 0+50x15
      - series: chunkyard_relight_lag_seconds_bucket{instance="yard",le="10.0"}
        values: 0+100x15
      - series: chunkyard_relight_lag_seconds_bucket{instance="yard",le="+Inf"}
        values: 0+100x15
    alert_rule_test:
      - {eval_time: 5m, alertname: ChunkyardLightBacklog, exp_alerts: []}
      - eval_time: 14m
        alertname: ChunkyardLightBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: Light is falling behind the edits.
              runbook: docs/operations.md#chunkyardlightbacklog

  - name: a failed area warns
    interval: 1m
    input_series:
      - series: chunkyard_relight_failures_total{instance="yard"}
        values: 0 0 1 1
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardLightFailing, exp_alerts: []}
      - eval_time: 3m
        alertname: ChunkyardLightFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: An area could not be lit.
              runbook: docs/operations.md#chunkyardlightfailing

  - name: an expired claim warns for a while
    interval: 1m
    input_series:
      - series: chunkyard_claims_expired_total{instance="yard"}
        values: 0 0 1x30
    alert_rule_test:
      - {eval_time: 1m, alertname: ChunkyardClaimsExpired, exp_alerts: []}
      - eval_time: 3m
        alertname: ChunkyardClaimsExpired
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: A shard stopped renewing a claim. Its unsaved edits there are refused.
              runbook: docs/operations.md#chunkyardclaimsexpired
      - {eval_time: 20m, alertname: ChunkyardClaimsExpired, exp_alerts: []}

  - name: a typo is quiet, and a caller that keeps trying warns
    interval: 1m
    input_series:
      - series: chunkyard_calls_refused_total{instance="yard",reason="denied"}
        values: 0 1x19 1+5x20
    alert_rule_test:
      - {eval_time: 17m, alertname: ChunkyardCallsRefused, exp_alerts: []}
      - eval_time: 39m
        alertname: ChunkyardCallsRefused
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard, reason: denied}
            exp_annotations:
              summary: Calls keep coming with a token that is missing, unknown or too narrow.
              runbook: docs/operations.md#chunkyardcallsrefused

  - name: an election raises nothing, and a lost majority pages
    interval: 1m
    input_series:
      - series: chunkyard_cluster_available{instance="yard"}
        values: 1 0 1 0x10
    alert_rule_test:
      - {eval_time: 3m, alertname: ChunkyardClusterUnavailable, exp_alerts: []}
      - eval_time: 5m
        alertname: ChunkyardClusterUnavailable
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: This node knows of no leader that takes saves.
              runbook: docs/operations.md#chunkyardclusterunavailable

  - name: a restart raises nothing, and a member that stays away warns
    interval: 1m
    input_series:
      - series: chunkyard_cluster_members_reachable{instance="yard"}
        values: 3 2 3 2x10
      - series: chunkyard_cluster_members{instance="yard"}
        values: 3x14
    alert_rule_test:
      - {eval_time: 6m, alertname: ChunkyardClusterDegraded, exp_alerts: []}
      - eval_time: 9m
        alertname: ChunkyardClusterDegraded
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A member of the cluster is away, so one more loss may stop it.
              runbook: docs/operations.md#chunkyardclusterdegraded

  - name: a node that started over warns
    interval: 1m
    input_series:
      - series: chunkyard_cluster_failures_total{instance="yard"}
        values: 0 0 0 1x10
    alert_rule_test:
      - {eval_time: 2m, alertname: ChunkyardClusterNodeFailing, exp_alerts: []}
      - eval_time: 5m
        alertname: ChunkyardClusterNodeFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: A node could not follow the cluster, and had to mend itself.
              runbook: docs/operations.md#chunkyardclusternodefailing

  - name: one election raises nothing, and many warn
    interval: 1m
    input_series:
      - series: chunkyard_cluster_term{instance="yard"}
        values: 1 2 2 2 4 6 8 10 12
    alert_rule_test:
      - {eval_time: 3m, alertname: ChunkyardClusterElections, exp_alerts: []}
      - eval_time: 8m
        alertname: ChunkyardClusterElections
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The cluster keeps changing its leader.
              runbook: docs/operations.md#chunkyardclusterelections

  - name: the last week of a peer's certificate warns
    interval: 1m
    input_series:
      - series: chunkyard_cluster_certificate_expiry_timestamp_seconds{instance="yard"}
        values: 605100x10
    alert_rule_test:
      - {eval_time: 4m, alertname: ChunkyardClusterCertificateExpiring, exp_alerts: []}
      - eval_time: 6m
        alertname: ChunkyardClusterCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: A node's certificate for its peers expires within a week.
              runbook: docs/operations.md#chunkyardclustercertificateexpiring

  - name: a follower, which neither rolls back nor schedules, is silent about both
    interval: 1m
    input_series:
      - series: chunkyard_cluster_leader{instance="yard"}
        values: 0x30
      - series: chunkyard_rollbacks_interrupted{instance="yard"}
        values: 1x30
      - series: chunkyard_snapshot_last_success_timestamp_seconds{instance="yard"}
        values: 0x30
      - series: chunkyard_snapshot_interval_seconds{instance="yard"}
        values: 60x30
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertname=~".*(Rollback|Snapshot).*"}[30m])', eval_time: 30m, exp_samples: []}

  - name: a file that stays wrong warns
    interval: 1m
    input_series:
      - series: chunkyard_reload_failing{instance="yard",file="tokens"}
        values: 1 0 1x10
    alert_rule_test:
      - {eval_time: 5m, alertname: ChunkyardReloadFailing, exp_alerts: []}
      - eval_time: 8m
        alertname: ChunkyardReloadFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard, file: tokens}
            exp_annotations:
              summary: A changed tokens file or certificate cannot be used, so the old one is still in force.
              runbook: docs/operations.md#chunkyardreloadfailing

  - name: a backup that falls behind pages
    interval: 1m
    input_series:
      - series: chunkyard_backup_lag_seconds{instance="yard"}
        values: 0+60x20
    alert_rule_test:
      - {eval_time: 4m, alertname: ChunkyardBackupBehind, exp_alerts: []}
      - eval_time: 7m
        alertname: ChunkyardBackupBehind
        exp_alerts:
          - exp_labels: {severity: critical, instance: yard}
            exp_annotations:
              summary: The backup is more than five minutes behind.
              runbook: docs/operations.md#chunkyardbackupbehind

  - name: a backup that keeps failing warns
    interval: 1m
    input_series:
      - series: chunkyard_backup_failures_total{instance="yard"}
        values: 0+1x60
    alert_rule_test:
      - {eval_time: 20m, alertname: ChunkyardBackupFailing, exp_alerts: []}
      - eval_time: 40m
        alertname: ChunkyardBackupFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: The backup keeps failing to ship the log, take a base or remove what has expired.
              runbook: docs/operations.md#chunkyardbackupfailing

  - name: the last week warns
    interval: 1m
    input_series:
      - series: chunkyard_certificate_expiry_timestamp_seconds{instance="yard"}
        values: 605100x10
    alert_rule_test:
      - {eval_time: 4m, alertname: ChunkyardCertificateExpiring, exp_alerts: []}
      - eval_time: 6m
        alertname: ChunkyardCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning, instance: yard}
            exp_annotations:
              summary: The server's certificate expires within a week.
              runbook: docs/operations.md#chunkyardcertificateexpiring

  - name: conflicts and edits of claimed chunks raise nothing
    interval: 1m
    input_series:
      - series: up{instance="yard",job="chunkyard"}
        values: 1x90
      - series: chunkyard_conflicts_total{instance="yard"}
        values: 0+5000x90
      - series: chunkyard_client_conflicts_total{instance="yard"}
        values: 0+5000x90
      - series: chunkyard_saved_chunks_total{instance="yard",outcome="claimed"}
        values: 0+500x90
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[90m])", eval_time: 90m, exp_samples: []}

  - name: the groups of one node raise each alert once
    interval: 1m
    input_series:
      - {series: 'chunkyard_disk_free_bytes{instance="a",group="0"}', values: 1x70}
      - {series: 'chunkyard_disk_free_bytes{instance="a",group="256"}', values: 1x70}
      - {series: 'chunkyard_disk_reserve_bytes{instance="a",group="0"}', values: 2x70}
      - {series: 'chunkyard_disk_reserve_bytes{instance="a",group="256"}', values: 2x70}
      - {series: 'chunkyard_disk_stopped{instance="a",group="0"}', values: 1x70}
      - {series: 'chunkyard_disk_stopped{instance="a",group="256"}', values: 1x70}
      - {series: 'chunkyard_cache_dirty_bytes{instance="a",group="0"}', values: 9x70}
      - {series: 'chunkyard_cache_dirty_bytes{instance="a",group="256"}', values: 9x70}
      - {series: 'chunkyard_cache_limit_bytes{instance="a",group="0"}', values: 10x70}
      - {series: 'chunkyard_cache_limit_bytes{instance="a",group="256"}', values: 10x70}
      - {series: 'chunkyard_relight_backlog_chunks{instance="a",group="0"}', values: 1500x70}
      - {series: 'chunkyard_relight_backlog_chunks{instance="a",group="256"}', values: 1500x70}
      - {series: 'chunkyard_backup_lag_seconds{instance="a",group="0"}', values: 400x70}
      - {series: 'chunkyard_backup_lag_seconds{instance="a",group="256"}', values: 400x70}
      - {series: 'chunkyard_writable{instance="b",group="0"}', values: 0x70}
      - {series: 'chunkyard_writable{instance="b",group="256"}', values: 0x70}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", alertname!="ChunkyardDown"})
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="ChunkyardDiskFull",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardDiskFilling",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardDiskStopped",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardJournalBacklog",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardLightBacklog",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardBackupBehind",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardJournalUnwritable",instance="b"}', value: 1}

  - name: a node speaks for the groups that it leads, also without a copy of the first
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_leader{instance="a",group="0"}', values: 0x30}
      - {series: 'chunkyard_cluster_members{instance="a",group="0"}', values: 0x30}
      - {series: 'chunkyard_cluster_members_reachable{instance="a",group="0"}', values: 0x30}
      - {series: 'chunkyard_cluster_leader{instance="a",group="256"}', values: 1x30}
      - {series: 'chunkyard_cluster_leader{instance="a",group="512"}', values: 0x30}
      - {series: 'chunkyard_rollbacks_interrupted{instance="a",group="256"}', values: 1x30}
      - {series: 'chunkyard_rollbacks_interrupted{instance="a",group="512"}', values: 1x30}
      - {series: 'chunkyard_snapshot_last_success_timestamp_seconds{instance="a",group="256"}', values: 1x30}
      - {series: 'chunkyard_snapshot_last_success_timestamp_seconds{instance="a",group="512"}', values: 1x30}
      - {series: 'chunkyard_snapshot_interval_seconds{instance="a",group="256"}', values: 60x30}
      - {series: 'chunkyard_snapshot_interval_seconds{instance="a",group="512"}', values: 60x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", alertname!="ChunkyardDown"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ChunkyardRollbackInterrupted",instance="a"}', value: 1}
          - {labels: '{alertname="ChunkyardSnapshotOverdue",instance="a"}', value: 1}

  - name: groups without a leader page once, and not for a node that is cut off
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_groups{instance="a"}', values: 18x15}
      - {series: 'chunkyard_cluster_groups_leaderless{instance="a"}', values: 0 2 0 0 0 2x10}
      - {series: 'chunkyard_cluster_available{instance="a"}', values: 1 0 1 1 1 0x10}
      - {series: 'chunkyard_cluster_groups{instance="b"}', values: 18x15}
      - {series: 'chunkyard_cluster_groups_leaderless{instance="b"}', values: 0 2 0 0 0 2x10}
      - {series: 'chunkyard_cluster_available{instance="b"}', values: 1 0 1 1 1 0x10}
      - {series: 'chunkyard_cluster_groups{instance="c"}', values: 18x15}
      - {series: 'chunkyard_cluster_groups_leaderless{instance="c"}', values: 18x15}
      - {series: 'chunkyard_cluster_available{instance="c"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 4m, alertname: ChunkyardGroupLeaderless, exp_alerts: []}
      - eval_time: 7m
        alertname: ChunkyardGroupLeaderless
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Some groups have no leader, so their worlds take no saves.
              runbook: docs/operations.md#chunkyardgroupleaderless
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", alertname!="ChunkyardDown"})
        eval_time: 7m
        exp_samples:
          - {labels: '{alertname="ChunkyardGroupLeaderless"}', value: 1}
          - {labels: '{alertname="ChunkyardClusterUnavailable",instance="c"}', value: 1}

  - name: a node that is away warns once for all its groups
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_members{instance="a",group="0"}', values: 3x10}
      - {series: 'chunkyard_cluster_members{instance="b",group="0"}', values: 3x10}
      - {series: 'chunkyard_cluster_members{instance="a",group="256"}', values: 3x10}
      - {series: 'chunkyard_cluster_members_reachable{instance="a",group="0"}', values: 2x10}
      - {series: 'chunkyard_cluster_members_reachable{instance="b",group="0"}', values: 2x10}
      - {series: 'chunkyard_cluster_members_reachable{instance="a",group="256"}', values: 2x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", alertname!="ChunkyardDown"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="ChunkyardClusterDegraded"}', value: 1}

  - name: a move is quiet, and a group that stays short of a copy warns
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_leader{instance="a",group="256"}', values: 1x80}
      - {series: 'chunkyard_cluster_members{instance="a",group="256"}', values: 4x39 2x40}
      - {series: 'chunkyard_cluster_leader{instance="a",group="0"}', values: 0x80}
      - {series: 'chunkyard_cluster_members{instance="a",group="0"}', values: 0x80}
    alert_rule_test:
      - {eval_time: 39m, alertname: ChunkyardGroupTooFewCopies, exp_alerts: []}
      - eval_time: 75m
        alertname: ChunkyardGroupTooFewCopies
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Some groups have fewer than three members.
              runbook: docs/operations.md#chunkyardgrouptoofewcopies

  - name: a long copy is quiet, and waiting warns
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_leader{instance="a",group="0"}', values: 1x100}
      - {series: 'chunkyard_cluster_spreading{instance="a"}', values: 1x100}
      - {series: 'chunkyard_cluster_spreading{instance="b"}', values: 1x100}
      - {series: 'chunkyard_cluster_copied_bytes_total{instance="b"}', values: 0+1000x50 50000x50}
    alert_rule_test:
      - {eval_time: 60m, alertname: ChunkyardSpreadingStuck, exp_alerts: []}
      - eval_time: 95m
        alertname: ChunkyardSpreadingStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Groups or leaders wait to be moved, and nothing is being copied.
              runbook: docs/operations.md#chunkyardspreadingstuck

  - name: a copy that arrives or restarts is no election
    interval: 1m
    input_series:
      - {series: 'chunkyard_cluster_term{instance="a",group="256"}', values: 40 40 0 40x10}
      - {series: 'chunkyard_cluster_term{instance="b",group="256"}', values: 0 0 0 0 40x9}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing", alertname!="ChunkyardDown"})
        eval_time: 8m
        exp_samples: []
