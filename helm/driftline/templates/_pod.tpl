{{/* What the roles and the hook share. Each takes (list $ SETTINGS), where SETTINGS is such as .Values.worker. */}}
{{- define "driftline.pod" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
{{- /* A Service named driftline-… would otherwise set variables named DRIFTLINE_…. */}}
enableServiceLinks: false
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- with $values.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with pick (last .) "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "driftline.container" -}}
{{- $root := first . -}}
{{- $image := $root.Values.image -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext: {{- toYaml $root.Values.securityContext | nindent 2 }}
resources: {{- toYaml (last .).resources | nindent 2 }}
{{- with $root.Values.extraEnvFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Takes (list NAME REFERENCE). */}}
{{- define "driftline.secretEnv" -}}
- name: {{ first . }}
  valueFrom:
    secretKeyRef: {{- toYaml (last .) | nindent 6 }}
{{- end -}}

{{/* The variables of every role. Workers and alerters need the tokens too, as they guard /metrics. */}}
{{- define "driftline.env" -}}
{{ include "driftline.secretEnv" (list "DRIFTLINE_DATABASE_URL" .Values.database.urlSecret) }}
{{- if .Values.serviceMonitor.enabled }}
{{ include "driftline.secretEnv" (list "DRIFTLINE_API_TOKENS" .Values.auth.tokensSecret) }}
{{ include "driftline.secretEnv" (list "DRIFTLINE_METRICS_TOKEN" .Values.serviceMonitor.tokenSecret) }}
- name: DRIFTLINE_TOKENS
  value: $(DRIFTLINE_API_TOKENS),metrics:$(DRIFTLINE_METRICS_TOKEN)
{{- else }}
{{ include "driftline.secretEnv" (list "DRIFTLINE_TOKENS" .Values.auth.tokensSecret) }}
{{- end }}
- name: DRIFTLINE_SNAPSHOT_URL
  value: {{ .Values.snapshots.url | default "/var/lib/driftline/snapshots" | quote }}
- name: DRIFTLINE_PUBLIC_URL
  value: {{ include "driftline.publicUrl" . | quote }}
{{- if .Values.kafka.brokers }}
{{ include "driftline.kafkaEnv" .Values.kafka }}
{{- end }}
{{- end -}}

{{- define "driftline.kafkaEnv" -}}
- name: DRIFTLINE_KAFKA_BROKERS
  value: {{ join "," .brokers | quote }}
- name: DRIFTLINE_KAFKA_PARTITIONS
  value: {{ .partitions | quote }}
{{- with .prefix }}
- name: DRIFTLINE_KAFKA_PREFIX
  value: {{ quote . }}
{{- end }}
{{- with .replication }}
- name: DRIFTLINE_KAFKA_REPLICATION
  value: {{ quote . }}
{{- end }}
{{- if include "driftline.kafkaTls" .tls }}
- name: DRIFTLINE_KAFKA_TLS
  value: "true"
{{- end }}
{{- if .tls.caSecret }}
- name: DRIFTLINE_KAFKA_TLS_CA_FILE
  value: /etc/kafka/ca/ca.crt
{{- end }}
{{- if .tls.clientSecretName }}
- name: DRIFTLINE_KAFKA_TLS_CERT_FILE
  value: /etc/kafka/client/tls.crt
- name: DRIFTLINE_KAFKA_TLS_KEY_FILE
  value: /etc/kafka/client/tls.key
{{- end }}
{{- if .sasl.mechanism }}
- name: DRIFTLINE_KAFKA_SASL_MECHANISM
  value: {{ .sasl.mechanism }}
{{- if and (eq .sasl.mechanism "oauthbearer") (eq (empty .sasl.tokenUrl) (empty .sasl.tokenFile)) }}
{{- fail "oauthbearer needs either kafka.sasl.tokenUrl or kafka.sasl.tokenFile." }}
{{- end }}
{{- $extensions := include "driftline.kafkaExtensions" .sasl }}
{{- range $name, $value := dict "TOKEN_URL" .sasl.tokenUrl "SCOPE" .sasl.scope "EXTENSIONS" $extensions "TOKEN_FILE" .sasl.tokenFile }}
{{- if $value }}
- name: DRIFTLINE_KAFKA_SASL_{{ $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}
{{- if not .sasl.tokenFile }}
{{ include "driftline.secretEnv" (list "DRIFTLINE_KAFKA_SASL_USERNAME" .sasl.usernameSecret) }}
{{ include "driftline.secretEnv" (list "DRIFTLINE_KAFKA_SASL_PASSWORD" .sasl.passwordSecret) }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "driftline.kafkaExtensions" -}}
{{- $pairs := list }}
{{- range $name, $value := .extensions }}{{ $pairs = append $pairs (print $name "=" $value) }}{{ end }}
{{- join "," $pairs }}
{{- end -}}

{{/* A certificate implies TLS, for KEDA as it does for Driftline. */}}
{{- define "driftline.kafkaTls" -}}
{{- if or .enabled .caSecret .clientSecretName }}true{{ end -}}
{{- end -}}
