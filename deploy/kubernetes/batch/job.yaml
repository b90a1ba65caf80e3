# A batch in eight shards, four at a time. The claim farglobe-batch must be ReadWriteMany, and hold request.json,
# cameras.csv and any files that the scene names. A shard that is tried again goes on from where it stopped.
apiVersion: batch/v1
kind: Job
metadata:
  name: farglobe-batch
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 4
  backoffLimitPerIndex: 2
  # Two pods must not write the same rows at once.
  podReplacementPolicy: Failed
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      # They would be variables named FARGLOBE_*.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: farglobe
          image: farglobe
          # The count is that of completions.
          args: [batch, /data/request.json, /data/cameras.csv, --output=/data/pictures, "--shard=$(INDEX)/8"]
          env:
            - name: INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - name: FARGLOBE_MEMORY_MB
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
            # Otherwise lavapipe starts a thread for each of the node's cores.
            - name: LP_NUM_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: farglobe-batch}
