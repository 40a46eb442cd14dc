# Continuous backup: see docs/backup.md. It needs the Secret chunkyard-backup, whose keys become variables:
# CHUNKYARD_BACKUP_TO, AWS_REGION, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, and CHUNKYARD_BACKUP_ENDPOINT if need be.
# The Secret chunkyard-backup-key holds the encryption key, as `key`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - networkpolicy.yaml
patches:
  - path: server.yaml
