apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chunkyard
spec:
  template:
    spec:
      containers:
        - name: chunkyard
          env:
            - name: CHUNKYARD_ALLOW_PLAINTEXT
              value: "false"
            - name: CHUNKYARD_TLS_CERTIFICATE
              value: /secrets/tls/tls.crt
            - name: CHUNKYARD_TLS_KEY
              value: /secrets/tls/tls.key
          volumeMounts:
            - name: tls
              mountPath: /secrets/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: chunkyard-tls
