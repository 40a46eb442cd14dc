# Three or more nodes in place of the single server, whose volume becomes the first's: see docs/cluster.md.
# It needs the Secret chunkyard-peer-tls with tls.crt, tls.key and ca.crt, as cert-manager writes it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - budget.yaml
  - networkpolicy.yaml
patches:
  - path: server.yaml
