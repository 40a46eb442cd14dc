apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
  - networkpolicy.yaml
# The name gets a hash of the content, so a changed setting restarts the server.
configMapGenerator:
  - name: chunkyard-config
    files:
      - chunkyard.yaml
