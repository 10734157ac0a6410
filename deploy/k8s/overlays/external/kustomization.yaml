# Foray with a NATS and a Redis that run elsewhere. Their URLs come from Secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: foray
resources: [../../base, network.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: foray}
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FORAY_NATS, valueFrom: {secretKeyRef: {name: foray-nats, key: url}}}
  - target: {kind: Deployment, name: orchestrator}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FORAY_REDIS, valueFrom: {secretKeyRef: {name: foray-redis, key: url}}}
