# A kind of your own beside the bundled overlay: copy this, with your kind's name in place of factcheck.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [worker.yaml]
patches:
  - target: {kind: StatefulSet, name: nats}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FACTCHECK, valueFrom: {secretKeyRef: {name: foray-factcheck, key: nats-password}}}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: FACTCHECK_PASSWORD, value: "'$(FACTCHECK)'"}
