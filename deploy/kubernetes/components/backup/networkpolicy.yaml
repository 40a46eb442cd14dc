apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chunkyard-backup
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
  policyTypes: [Egress]
  egress:
    # DNS, and the store. Change 443 if its endpoint has another port.
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 443, protocol: TCP}
