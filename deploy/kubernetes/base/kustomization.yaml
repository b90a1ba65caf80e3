# Needs a secret, and the image in a registry of yours:
#   kubectl create secret generic farglobe --from-literal=FARGLOBE_TOKEN=...
#   kubectl apply -k deploy/kubernetes/base
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - farglobe.yaml
  - valkey.yaml
images:
  - name: farglobe
    newName: registry.example/farglobe
    newTag: 0.1.0
