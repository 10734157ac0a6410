apiVersion: apps/v1
kind: Deployment
metadata:
  name: orchestrator
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
      containers:
        - name: foray
          args: [serve, "--listen=0.0.0.0:8080", --tokens-file=/etc/foray-api/tokens, --nats-user=orchestrator]
          env:
            - name: FORAY_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: foray-nats, key: orchestrator}
          envFrom:
            - secretRef: {name: foray-model-keys, optional: true}
            - secretRef: {name: foray-destination-keys, optional: true}
          ports:
            - {name: api, containerPort: 8080}
          # The Service stops sending requests here before the listener closes.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: tokens, mountPath: /etc/foray-api, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: foray-api}
---
apiVersion: v1
kind: Service
metadata:
  name: foray
spec:
  selector: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
  ports:
    - {name: api, port: 8080, targetPort: api}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orchestrator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: foray, app.kubernetes.io/component: orchestrator}
