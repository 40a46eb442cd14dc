# Besides what the base allows: nodes call each other, and look up each other's names.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chunkyard-peers
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: chunkyard
      # gRPC too, since a command that is run in one pod goes to the leader.
      ports:
        - port: peers
        - port: grpc
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: chunkyard
      ports:
        - port: peers
        - port: grpc
    - ports:
        - port: 53
          protocol: UDP
        - port: 53
          protocol: TCP
