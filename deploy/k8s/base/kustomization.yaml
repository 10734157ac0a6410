# Foray's own processes. An overlay says where NATS and Redis are.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: foray
resources: [namespace.yaml, orchestrator.yaml, workers.yaml, network.yaml]
patches:
  - path: pod.yaml
    target: {kind: Deployment}
configMapGenerator:
  - name: foray-settings
    files: [settings.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: foray}
    includeTemplates: true
