apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chunkyard
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
  # No egress is allowed, unless a component adds some.
  policyTypes: [Ingress, Egress]
  ingress:
    # Labelled pods of this namespace, and of namespaces that have the label too.
    - from:
        - podSelector:
            matchLabels:
              chunkyard.dev/client: "true"
        - namespaceSelector:
            matchLabels:
              chunkyard.dev/client: "true"
          podSelector:
            matchLabels:
              chunkyard.dev/client: "true"
      ports:
        - port: grpc
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - port: http
