apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: chunkyard
spec:
  template:
    spec:
      containers:
        - name: chunkyard
          envFrom:
            - secretRef:
                name: chunkyard-backup
          env:
            - name: CHUNKYARD_BACKUP_KEY_FILE
              value: /secrets/backup/key
          volumeMounts:
            - name: backup-key
              mountPath: /secrets/backup
              readOnly: true
      volumes:
        - name: backup-key
          secret:
            secretName: chunkyard-backup-key
