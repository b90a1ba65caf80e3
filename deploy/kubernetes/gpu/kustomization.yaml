# One NVIDIA GPU for each replica.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: farglobe
      spec:
        # A surge would need a spare GPU.
        strategy:
          rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: farglobe
                env:
                  - {name: FARGLOBE_REQUIRE_GPU, value: "true"}
                resources:
                  requests: {memory: 8Gi}
                  limits: {memory: 8Gi, nvidia.com/gpu: 1}
