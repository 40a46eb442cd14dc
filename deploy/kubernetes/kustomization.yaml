# kubectl apply -k deploy/kubernetes, after the first steps in docs/operations.md.
# The namespace is not listed here, since deleting it would delete the worlds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: chunkyard
resources:
  - base

# Keep this order: tls also patches the shards.
components:
  # - components/cluster
  # - components/shards
  # - components/monitoring
  # - components/backup
  # - components/tls

# Set newName to where you pushed each image.
images:
  - name: chunkyard
    newName: chunkyard
    newTag: 0.1.0
  - name: chunkyard-shard
    newName: chunkyard-shard
    newTag: 0.1.0
