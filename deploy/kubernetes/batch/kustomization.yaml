# kubectl apply -k deploy/kubernetes/batch
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
images:
  - {name: farglobe, newName: registry.example/farglobe, newTag: 0.1.0}
