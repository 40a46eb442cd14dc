# critical: saves or loads are failing, or data is at risk. warning: can wait for the morning.
# Conflicts have no alert, since they are how two players' edits of one block are settled.
# A node has a gauge for each of its groups, so rules fold them into one alert. A job in a namespace is one cluster.
groups:
  - name: chunkyard-availability
    rules:
      - alert: ChunkyardDown
        expr: up{job="chunkyard"} == 0 or absent(up{job="chunkyard"})
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: Prometheus cannot reach the server.
          runbook: docs/operations.md#chunkyarddown

      - alert: ChunkyardNotReady
        expr: chunkyard_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The server has been starting or stopping for five minutes, and takes no calls.
          runbook: docs/operations.md#chunkyardnotready

      # The age starts again whenever a call runs out of patience, with the edits still unsaved.
      - alert: ChunkyardShardSaveUnanswered
        expr: max_over_time(chunkyard_client_oldest_unanswered_save_age_seconds[4m]) > 120
        labels:
          severity: critical
        annotations:
          summary: A shard has waited two minutes for a save. Its edits exist only in its memory.
          runbook: docs/operations.md#chunkyardshardsaveunanswered

  - name: chunkyard-storage
    rules:
      - alert: ChunkyardDiskFull
        expr: min without (group) (chunkyard_disk_free_bytes < chunkyard_disk_reserve_bytes)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The disk is full, so saves are refused.
          runbook: docs/operations.md#chunkyarddiskfull

      - alert: ChunkyardDiskFilling
        expr: |
          min without (group) (chunkyard_disk_free_bytes < 4 * chunkyard_disk_reserve_bytes)
          or
          predict_linear(min without (group) (chunkyard_disk_free_bytes)[6h:5m], 24 * 3600)
            < max without (group) (chunkyard_disk_reserve_bytes)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The disk is nearly full, or will be within a day.
          runbook: docs/operations.md#chunkyarddiskfilling

      - alert: ChunkyardDiskStopped
        expr: max without (group) (chunkyard_disk_stopped) == 1
        labels:
          severity: critical
        annotations:
          summary: A sync failed, so nothing is written until a restart.
          runbook: docs/operations.md#chunkyarddiskstopped

      - alert: ChunkyardJournalUnwritable
        expr: |
          min without (group) (
            chunkyard_writable == 0
            unless chunkyard_disk_stopped == 1
            unless chunkyard_disk_free_bytes < chunkyard_disk_reserve_bytes
          )
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The journal cannot be written although the disk has room, so saves are refused.
          runbook: docs/operations.md#chunkyardjournalunwritable

      - alert: ChunkyardCheckpointsFailing
        expr: increase(chunkyard_checkpoint_failures_total[2m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Checkpoints keep failing. Saves to one world, or to all, will stop.
          runbook: docs/operations.md#chunkyardcheckpointsfailing

      - alert: ChunkyardJournalBacklog
        expr: |
          max without (group) (
            chunkyard_journal_bytes > 0.6 * chunkyard_journal_limit_bytes
            or
            chunkyard_cache_dirty_bytes > 0.6 * chunkyard_cache_limit_bytes
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Checkpoints are behind, and saves will soon have to wait for them.
          runbook: docs/operations.md#chunkyardjournalbacklog

      # increase() misses what happened before the first scrape.
      - alert: ChunkyardDamagedChunks
        expr: |
          increase(chunkyard_loaded_chunks_total{outcome="damaged"}[1h]) > 0
          or
          (chunkyard_loaded_chunks_total{outcome="damaged"} > 0 and ignoring (outcome) process_uptime_seconds < 3600)
        labels:
          severity: critical
        annotations:
          summary: A shard asked for a chunk that is damaged.
          runbook: docs/operations.md#chunkyarddamagedchunks

      - alert: ChunkyardSavesQuarantined
        expr: chunkyard_saves_quarantined_total > 0 and process_uptime_seconds < 3600
        labels:
          severity: critical
        annotations:
          summary: Answered saves could not be replayed, because their world or chunk is missing or damaged.
          runbook: docs/operations.md#chunkyardsavesquarantined

      - alert: ChunkyardLoadsFailing
        expr: increase(chunkyard_loaded_chunks_total{outcome="unavailable"}[2m]) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Chunks cannot be read, and shards keep asking for them.
          runbook: docs/operations.md#chunkyardloadsfailing

      - alert: ChunkyardSnapshotOverdue
        expr: |
          max without (group) (
            time() - chunkyard_snapshot_last_success_timestamp_seconds > 2 * chunkyard_snapshot_interval_seconds
            and chunkyard_snapshot_interval_seconds > 0
            unless on (instance, group) chunkyard_cluster_leader == 0
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A scheduled world has had no snapshot for two intervals.
          runbook: docs/operations.md#chunkyardsnapshotoverdue

      - alert: ChunkyardSnapshotsFailing
        expr: increase(chunkyard_snapshot_failures_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Snapshots keep failing.
          runbook: docs/operations.md#chunkyardsnapshotsfailing

      - alert: ChunkyardRollbackInterrupted
        expr: chunkyard_rollbacks_interrupted > 0 unless on (instance, group) chunkyard_cluster_leader == 0
        labels:
          severity: warning
        annotations:
          summary: A world may be partly rolled back.
          runbook: docs/operations.md#chunkyardrollbackinterrupted

      - alert: ChunkyardHistoryFailing
        expr: increase(chunkyard_history_failures_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The history of blocks cannot be written.
          runbook: docs/operations.md#chunkyardhistoryfailing

  - name: chunkyard-load
    rules:
      - alert: ChunkyardSavesSlow
        expr: histogram_quantile(0.99, rate(chunkyard_save_seconds_bucket[5m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: More than one save in a hundred takes over a second.
          runbook: docs/operations.md#chunkyardsavesslow

      - alert: ChunkyardSavesShed
        expr: increase(chunkyard_saves_shed_total[2m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Saves keep being turned away because too many are waiting.
          runbook: docs/operations.md#chunkyardsavesshed

      - alert: ChunkyardLightBacklog
        expr: |
          sum without (group) (chunkyard_relight_backlog_chunks) > 2000
          or
          histogram_quantile(0.9, rate(chunkyard_relight_lag_seconds_bucket[5m])) > 5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Light is falling behind the edits.
          runbook: docs/operations.md#chunkyardlightbacklog

      - alert: ChunkyardLightFailing
        expr: increase(chunkyard_relight_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: An area could not be lit.
          runbook: docs/operations.md#chunkyardlightfailing

      - alert: ChunkyardClaimsExpired
        expr: increase(chunkyard_claims_expired_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A shard stopped renewing a claim. Its unsaved edits there are refused.
          runbook: docs/operations.md#chunkyardclaimsexpired

  - name: chunkyard-cluster
    rules:
      - alert: ChunkyardClusterUnavailable
        expr: chunkyard_cluster_available == 0 unless chunkyard_cluster_groups_leaderless < chunkyard_cluster_groups
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: This node knows of no leader that takes saves.
          runbook: docs/operations.md#chunkyardclusterunavailable

      # By the nodes that know of any leader. A group whose nodes are all away has no series of its own.
      - alert: ChunkyardGroupLeaderless
        expr: min by (job, namespace) (chunkyard_cluster_groups_leaderless < chunkyard_cluster_groups) > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Some groups have no leader, so their worlds take no saves.
          runbook: docs/operations.md#chunkyardgroupleaderless

      - alert: ChunkyardClusterDegraded
        expr: count by (job, namespace) (max by (job, namespace, group) (chunkyard_cluster_members_reachable < chunkyard_cluster_members))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A member of the cluster is away, so one more loss may stop it.
          runbook: docs/operations.md#chunkyardclusterdegraded

      - alert: ChunkyardGroupTooFewCopies
        expr: count by (job, namespace) (chunkyard_cluster_members < 3 and chunkyard_cluster_leader == 1)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Some groups have fewer than three members.
          runbook: docs/operations.md#chunkyardgrouptoofewcopies

      # The first group's leader does the spreading.
      - alert: ChunkyardSpreadingStuck
        expr: |
          max by (job, namespace) (chunkyard_cluster_spreading == 1 and on (instance) chunkyard_cluster_leader{group="0"} == 1)
          unless on (job, namespace) increase(chunkyard_cluster_copied_bytes_total[10m]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Groups or leaders wait to be moved, and nothing is being copied.
          runbook: docs/operations.md#chunkyardspreadingstuck

      - alert: ChunkyardClusterNodeFailing
        expr: increase(chunkyard_cluster_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A node could not follow the cluster, and had to mend itself.
          runbook: docs/operations.md#chunkyardclusternodefailing

      # A copy's term is 0 until it has started.
      - alert: ChunkyardClusterElections
        expr: max by (job, namespace) (delta(max by (job, namespace, group) (chunkyard_cluster_term > 0)[15m:1m])) > 5
        labels:
          severity: warning
        annotations:
          summary: The cluster keeps changing its leader.
          runbook: docs/operations.md#chunkyardclusterelections

      - alert: ChunkyardClusterCertificateExpiring
        expr: chunkyard_cluster_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels:
          severity: warning
        annotations:
          summary: A node's certificate for its peers expires within a week.
          runbook: docs/operations.md#chunkyardclustercertificateexpiring

  - name: chunkyard-backup
    rules:
      - alert: ChunkyardBackupBehind
        expr: max without (group) (chunkyard_backup_lag_seconds) > 300
        labels:
          severity: critical
        annotations:
          summary: The backup is more than five minutes behind.
          runbook: docs/operations.md#chunkyardbackupbehind

      - alert: ChunkyardBackupFailing
        expr: increase(chunkyard_backup_failures_total[10m]) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The backup keeps failing to ship the log, take a base or remove what has expired.
          runbook: docs/operations.md#chunkyardbackupfailing

  - name: chunkyard-access
    rules:
      - alert: ChunkyardCallsRefused
        expr: increase(chunkyard_calls_refused_total[5m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Calls keep coming with a token that is missing, unknown or too narrow.
          runbook: docs/operations.md#chunkyardcallsrefused

      - alert: ChunkyardReloadFailing
        expr: chunkyard_reload_failing == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A changed tokens file or certificate cannot be used, so the old one is still in force.
          runbook: docs/operations.md#chunkyardreloadfailing

      - alert: ChunkyardCertificateExpiring
        expr: chunkyard_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        labels:
          severity: warning
        annotations:
          summary: The server's certificate expires within a week.
          runbook: docs/operations.md#chunkyardcertificateexpiring
