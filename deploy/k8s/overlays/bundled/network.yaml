apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 4222}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: foray}
    - ports: [{port: 6222}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
  egress:
    - ports: [{port: 6222}]
      to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
---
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
      to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: redis}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 6379}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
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
    - ports: [{port: 6379}]
      to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: redis}
