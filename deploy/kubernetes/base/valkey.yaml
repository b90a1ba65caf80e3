apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: farglobe-valkey
spec:
  serviceName: farglobe-valkey
  selector:
    matchLabels: {app: farglobe-valkey}
  template:
    metadata:
      labels: {app: farglobe-valkey}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: valkey
          image: docker.io/valkey/valkey:8-alpine
          args: [valkey-server, --appendonly, "yes", --appendfsync, always]
          ports:
            - {name: valkey, containerPort: 6379}
          volumeMounts:
            - {name: sessions, mountPath: /data}
          resources:
            requests: {cpu: 100m, memory: 2Gi}
            limits: {memory: 2Gi}
          readinessProbe:
            tcpSocket: {port: valkey}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
  volumeClaimTemplates:
    - metadata:
        name: sessions
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: farglobe-valkey
spec:
  selector: {app: farglobe-valkey}
  ports:
    - {name: valkey, port: 6379}
---
# Scenes may hold keys, so only farglobe reaches the store.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: farglobe-valkey
spec:
  podSelector:
    matchLabels: {app: farglobe-valkey}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: farglobe}
