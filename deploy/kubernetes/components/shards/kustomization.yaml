# Two example shards on the world demo. They need the Secret chunkyard-shard-token.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - shards.yaml
