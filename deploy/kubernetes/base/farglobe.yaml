apiVersion: apps/v1
kind: Deployment
metadata:
  name: farglobe
spec:
  selector:
    matchLabels: {app: farglobe}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app: farglobe}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      # They would be variables named FARGLOBE_*.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: farglobe}
      containers:
        - name: farglobe
          image: farglobe
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: farglobe}
          env:
            - {name: FARGLOBE_STORE, value: "redis://farglobe-valkey:6379"}
            - {name: FARGLOBE_JOB_FOLDER, value: /var/tmp}
            - {name: FARGLOBE_DRAIN_SECONDS, value: "5"}
            # The store holds every replica's uploads, so its memory must grow with this and their number.
            - {name: FARGLOBE_MAX_TOTAL_UPLOAD_MB, value: "256"}
            - name: FARGLOBE_MEMORY_MB
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: FARGLOBE_ADVERTISE, value: "$(POD_IP):8080"}
            # Otherwise lavapipe starts a thread for each of the node's cores.
            - name: LP_NUM_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: jobs, mountPath: /var/tmp}
      volumes:
        # Jobs' results, which --job-disk-mb keeps within 4 GiB.
        - {name: jobs, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: farglobe
spec:
  selector: {app: farglobe}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: farglobe
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: farglobe}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: farglobe
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: farglobe}
