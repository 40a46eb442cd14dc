apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chunkyard
spec:
  replicas: 3
  # One pod at a time. A node is ready once it has caught up, and a leader hands over when it is stopped.
  updateStrategy:
    type: RollingUpdate
  minReadySeconds: 10
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: chunkyard
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: topology.kubernetes.io/zone
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: chunkyard
      containers:
        - name: chunkyard
          env:
            - name: CHUNKYARD_CLUSTER_NODE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: CHUNKYARD_CLUSTER_PEERS
              value: "chunkyard-0=chunkyard-0.chunkyard-headless.$(NAMESPACE).svc:25592,\
                chunkyard-1=chunkyard-1.chunkyard-headless.$(NAMESPACE).svc:25592,\
                chunkyard-2=chunkyard-2.chunkyard-headless.$(NAMESPACE).svc:25592"
            - name: CHUNKYARD_CLUSTER_TLS_CERTIFICATE
              value: /secrets/peer/tls.crt
            - name: CHUNKYARD_CLUSTER_TLS_KEY
              value: /secrets/peer/tls.key
            - name: CHUNKYARD_CLUSTER_TLS_CA
              value: /secrets/peer/ca.crt
            # A pod comes back with a new address, and Java would remember the old one for 30 seconds.
            - name: CHUNKYARD_JAVA_OPTS
              value: -Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=1
          ports:
            - name: peers
              containerPort: 25592
          # A node is not ready while it copies the worlds or waits for a majority, and a restart would only delay it.
          startupProbe:
            httpGet:
              path: /health/live
              port: http
          volumeMounts:
            - name: peer-tls
              mountPath: /secrets/peer
              readOnly: true
      volumes:
        - name: peer-tls
          secret:
            secretName: chunkyard-peer-tls
