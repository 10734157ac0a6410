apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scalers.yaml, network.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: foray}
patches:
  # Or each apply would undo KEDA's choice.
  - target: {kind: Deployment, name: search|summarize|report}
    patch: |
      - {op: remove, path: /spec/replicas}
