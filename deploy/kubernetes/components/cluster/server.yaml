apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chunkyard
spec:
  # Change it here, since the next apply would undo a `kubectl scale`. A new pod is not ready until `chunkyard cluster add`.
  # Before lowering it, `chunkyard cluster remove` the last pods.
  replicas: 3
  # One pod at a time. A node is ready once it has caught up in all its groups, and hands over those that it leads when it is stopped.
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
      # DoNotSchedule would rule out machines that have no zone.
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: chunkyard
      containers:
        - name: chunkyard
          # A pod beyond the first three lists itself after them, so growing restarts no other.
          # Without a zone from its label, it takes the one in the file `zone` on its volume.
          command:
            - sh
            - -ec
            - |
              case ",$CHUNKYARD_CLUSTER_PEERS" in
                *",$CHUNKYARD_CLUSTER_NODE="*) ;;
                *) CHUNKYARD_CLUSTER_PEERS="$CHUNKYARD_CLUSTER_PEERS,$CHUNKYARD_CLUSTER_NODE=$CHUNKYARD_CLUSTER_NODE.chunkyard-headless.$NAMESPACE.svc:25592" ;;
              esac
              if [ -z "$CHUNKYARD_CLUSTER_ZONE" ] && [ -f "$CHUNKYARD_DATA/zone" ]; then
                CHUNKYARD_CLUSTER_ZONE=`cat "$CHUNKYARD_DATA/zone"`
              fi
              exec "$0" "$@"
            - chunkyard
          env:
            - name: CHUNKYARD_CLUSTER_NODE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            # From Kubernetes 1.35, a pod gets this label from its machine.
            - name: CHUNKYARD_CLUSTER_ZONE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['topology.kubernetes.io/zone']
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
