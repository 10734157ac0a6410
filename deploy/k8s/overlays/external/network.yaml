# These open the usual ports at any address. Narrow them to your servers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: foray}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 6379}, {port: 6380}, {port: 26379}]
