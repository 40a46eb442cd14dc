apiVersion: apps/v1
kind: Deployment
metadata:
  name: chunkyard-shard
  labels:
    app.kubernetes.io/name: chunkyard-shard
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: chunkyard-shard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: chunkyard-shard
        chunkyard.dev/client: "true"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A stopping shard saves its last edits, and for that waits up to its patience of five minutes for the server.
      terminationGracePeriodSeconds: 330
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: shard
          image: chunkyard-shard
          stdin: true
          env:
            - name: CHUNKYARD_SERVER
              value: chunkyard:25590
            - name: CHUNKYARD_WORLD
              value: demo
            - name: CHUNKYARD_TOKEN_FILE
              value: /secrets/shard/shard.token
            - name: SHARD_METRICS_PORT
              value: "25592"
          ports:
            - name: game
              containerPort: 25565
            - name: metrics
              containerPort: 25592
          startupProbe:
            tcpSocket:
              port: game
            periodSeconds: 2
            failureThreshold: 60
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: token
              mountPath: /secrets/shard
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: token
          secret:
            secretName: chunkyard-shard-token
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: chunkyard-shard
  labels:
    app.kubernetes.io/name: chunkyard-shard
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: chunkyard-shard
  ports:
    - name: game
      port: 25565
      targetPort: game
