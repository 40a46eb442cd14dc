# gRPC over TLS. It needs the Secret chunkyard-tls with tls.crt, tls.key and ca.crt, as cert-manager writes it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: server.yaml
  # With a target, a patch that finds nothing is no error.
  - path: shards.yaml
    target:
      kind: Deployment
      name: chunkyard-shard
