apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats
  # No server is healthy until two are up.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nats}
    spec:
      serviceAccountName: foray
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nats}
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nats}
      containers:
        - name: nats
          image: nats:2.15.3-alpine
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory}
            - {name: ROUTE, valueFrom: {secretKeyRef: {name: foray-nats, key: route}}}
            - {name: ORCHESTRATOR, valueFrom: {secretKeyRef: {name: foray-nats, key: orchestrator}}}
            - {name: SEARCH, valueFrom: {secretKeyRef: {name: foray-nats, key: search}}}
            - {name: SUMMARIZE, valueFrom: {secretKeyRef: {name: foray-nats, key: summarize}}}
            - {name: REPORT, valueFrom: {secretKeyRef: {name: foray-nats, key: report}}}
            # nats-server parses a variable as it does its file, so without quotes a password could be taken for a number.
            - {name: ROUTE_PASSWORD, value: "'$(ROUTE)'"}
            - {name: ORCHESTRATOR_PASSWORD, value: "'$(ORCHESTRATOR)'"}
            - {name: SEARCH_PASSWORD, value: "'$(SEARCH)'"}
            - {name: SUMMARIZE_PASSWORD, value: "'$(SUMMARIZE)'"}
            - {name: REPORT_PASSWORD, value: "'$(REPORT)'"}
            - name: ROUTES
              value: >-
                ['nats://route:$(ROUTE)@nats-0.nats:6222',
                'nats://route:$(ROUTE)@nats-1.nats:6222',
                'nats://route:$(ROUTE)@nats-2.nats:6222']
          ports:
            - {name: client, containerPort: 4222}
            - {name: route, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          # A rolling update goes on only when this server's streams have caught up.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: nats}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  clusterIP: None
  # The servers must find each other before any is ready.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: nats}
  ports:
    - {name: client, port: 4222}
    - {name: route, port: 6222}
    - {name: monitor, port: 8222}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
