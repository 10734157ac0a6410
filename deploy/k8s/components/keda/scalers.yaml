# Lag counts queued and running tasks, so each lagThreshold is its worker's --slots.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: search
spec:
  scaleTargetRef: {name: search}
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.foray.svc:8222
        account: $G
        stream: FORAY_TASKS
        consumer: default_search
        lagThreshold: "16"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: summarize
spec:
  scaleTargetRef: {name: summarize}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.foray.svc:8222
        account: $G
        stream: FORAY_TASKS
        consumer: default_summarize
        lagThreshold: "16"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: report
spec:
  scaleTargetRef: {name: report}
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.foray.svc:8222
        account: $G
        stream: FORAY_TASKS
        consumer: default_report
        lagThreshold: "16"
