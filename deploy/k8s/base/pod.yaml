# What the pods of every Deployment share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      serviceAccountName: foray
      # Service links would add variables named FORAY_*, which foray reads as settings.
      enableServiceLinks: false
      # Above FORAY_DRAIN, with time to hand tasks back and export spans.
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: foray
          image: foray:dev
          env:
            - {name: FORAY_CONFIG, value: /etc/foray/settings.yaml}
            - {name: FORAY_METRICS_LISTEN, value: "0.0.0.0:9090"}
            - {name: FORAY_DRAIN, value: 60s}
            - {name: FORAY_LOG_FORMAT, value: json}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              valueFrom:
                configMapKeyRef: {name: foray-settings, key: otlp-endpoint, optional: true}
          ports:
            - {name: metrics, containerPort: 9090}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/foray, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: foray-settings}
