apiVersion: v1
kind: Namespace
metadata:
  name: foray
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: foray
automountServiceAccountToken: false
