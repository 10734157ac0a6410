apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keda
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nats}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8222}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}
