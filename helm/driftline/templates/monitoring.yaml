{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "driftline.metadata" (list $ "" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  {{- /* The job is "driftline", whatever the release's name. */}}
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{- include "driftline.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: {{- toYaml .Values.serviceMonitor.tokenSecret | nindent 10 }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "driftline.metadata" (list $ "" .Values.prometheusRule.labels) | nindent 2 }}
spec: {{- .Files.Get "rules/driftline.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboards.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "driftline.metadata" (list $ "dashboards" .Values.dashboards.labels) | nindent 2 }}
  {{- with .Values.dashboards.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- $default := "http://localhost:8080" }}
  {{- $address := include "driftline.publicUrl" . | trimSuffix "/" | default $default }}
  {{- /* The sidecar puts all charts' files in one folder. */}}
  {{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
  driftline-{{ base $path }}: {{ $.Files.Get $path | replace (toJson $default) (toJson $address) | toJson }}
  {{- end }}
{{- end }}
