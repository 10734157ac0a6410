apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: search}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: search}
    spec:
      containers:
        - name: foray
          args: [worker, search, --slots=16, --nats-user=search]
          env:
            - name: FORAY_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: foray-nats, key: search}
          envFrom:
            - secretRef: {name: foray-model-keys, optional: true}
            - secretRef: {name: foray-search-keys, optional: true}
          # A worker sizes its heap and its room for pages from its limit. The figures are those of make bench-week.
          resources:
            requests: {cpu: 750m, memory: 768Mi}
            limits: {memory: 2Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: search
spec:
  maxUnavailable: 50%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: search}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: summarize
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: summarize}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: summarize}
    spec:
      containers:
        - name: foray
          args: [worker, summarize, --slots=16, --nats-user=summarize]
          env:
            - name: FORAY_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: foray-nats, key: summarize}
          envFrom:
            - secretRef: {name: foray-model-keys, optional: true}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: summarize
spec:
  maxUnavailable: 50%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: summarize}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: report
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: report}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: report}
    spec:
      containers:
        - name: foray
          args: [worker, report, --slots=16, --nats-user=report]
          env:
            - name: FORAY_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: foray-nats, key: report}
          envFrom:
            - secretRef: {name: foray-model-keys, optional: true}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: report
spec:
  maxUnavailable: 50%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: report}
