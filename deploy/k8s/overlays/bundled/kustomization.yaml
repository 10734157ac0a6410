# Foray with a NATS cluster and a Redis of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: foray
resources: [../../base, nats.yaml, redis.yaml, network.yaml]
configMapGenerator:
  - name: nats
    files: [nats.conf, nats-users.conf]
  - name: redis
    files: [redis.conf]
labels:
  - pairs: {app.kubernetes.io/part-of: foray}
    includeTemplates: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FORAY_NATS, value: "nats://nats-0.nats:4222,nats://nats-1.nats:4222,nats://nats-2.nats:4222"}
  - target: {kind: Deployment, name: orchestrator}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: foray-redis, key: password}}}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FORAY_REDIS, value: "redis://foray:$(REDIS_PASSWORD)@redis-0.redis:6379"}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FORAY_NATS_MAX_STORE, value: "16"}
