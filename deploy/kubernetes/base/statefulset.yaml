apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chunkyard
  labels:
    app.kubernetes.io/name: chunkyard
spec:
  # A second replica would be a second, empty server behind the same Service. components/cluster makes three one.
  replicas: 1
  serviceName: chunkyard-headless
  # Lets a corrected manifest replace a pod that never became ready.
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  selector:
    matchLabels:
      app.kubernetes.io/name: chunkyard
  template:
    metadata:
      labels:
        app.kubernetes.io/name: chunkyard
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Calls under way get 10 seconds, and the last checkpoint follows.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise every start walks the volume, and makes the snapshots' files writable.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: chunkyard
          image: chunkyard
          args: [serve, --config, /etc/chunkyard/chunkyard.yaml]
          env:
            - name: CHUNKYARD_TOKENS_FILE
              value: /secrets/server/tokens.yaml
          ports:
            - name: grpc
              containerPort: 25590
            - name: http
              containerPort: 25591
          # Half an hour for the replay of the journal.
          startupProbe:
            httpGet:
              path: /health/ready
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet:
              path: /health/ready
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          # Passes on a full or failed disk, where a restart would only stop the loads too.
          livenessProbe:
            httpGet:
              path: /health/live
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # No CPU limit: a throttled thread may hold a region's lock.
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            - name: config
              mountPath: /etc/chunkyard
              readOnly: true
            # The whole Secret, since a subPath would not follow its changes.
            - name: tokens
              mountPath: /secrets/server
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: chunkyard-config
        - name: tokens
          secret:
            secretName: chunkyard-tokens
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # Before Kubernetes 1.32, ReadWriteOncePod would leave fsGroup unapplied, and the volume closed to the server.
        # The data folder's lock keeps out a second pod on the same node.
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 50Gi
