apiVersion: apps/v1
kind: Deployment
metadata:
  name: chunkyard-shard
spec:
  template:
    spec:
      containers:
        - name: shard
          env:
            - name: CHUNKYARD_CA_FILE
              value: /secrets/ca/ca.crt
          volumeMounts:
            - name: ca
              mountPath: /secrets/ca
              readOnly: true
      volumes:
        - name: ca
          secret:
            secretName: chunkyard-tls
            # Not the server's key.
            items:
              - key: ca.crt
                path: ca.crt
