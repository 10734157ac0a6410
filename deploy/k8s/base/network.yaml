# Policies add up. This one closes everything but DNS, and the others open what is needed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: foray}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
# Models, search services and sites: public addresses only.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-the-web
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: foray}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 80}, {port: 443}]
      to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
---
# Prometheus scrapes from the namespace "monitoring", and an OTLP collector listens there.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: monitoring
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: foray}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 9090}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
  egress:
    - ports: [{port: 4317}, {port: 4318}]
      to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
---
# Tokens guard the API.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
