{{- $scaling := .Values.worker.autoscaling }}
{{- if $scaling.enabled }}
{{- $kafka := .Values.kafka }}
{{- if not $kafka.brokers }}
{{- fail "worker.autoscaling reads the lag from Kafka. Set kafka.brokers." }}
{{- end }}
{{- if gt (int $scaling.maxReplicas) (int $kafka.partitions) }}
{{- fail "Workers beyond kafka.partitions get no tasks. Lower worker.autoscaling.maxReplicas, or add partitions." }}
{{- end }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail "worker.autoscaling.minReplicas is above maxReplicas. Lower it." }}
{{- end }}
{{- if $kafka.sasl.tokenFile }}
{{- fail "KEDA cannot read kafka.sasl.tokenFile. Use kafka.sasl.tokenUrl, or turn worker.autoscaling off." }}
{{- end }}
{{- $name := printf "%s-worker" (include "driftline.fullname" .) }}
{{- $secrets := dict }}
{{- if $kafka.sasl.mechanism }}
{{- $secrets = dict "username" $kafka.sasl.usernameSecret "password" $kafka.sasl.passwordSecret }}
{{- end }}
{{- with $kafka.tls.caSecret }}
{{- $_ := set $secrets "ca" . }}
{{- end }}
{{- with $kafka.tls.clientSecretName }}
{{- $_ := set $secrets "cert" (dict "name" . "key" "tls.crt") }}
{{- $_ = set $secrets "key" (dict "name" . "key" "tls.key") }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "driftline.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ $name }}
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      {{- /* KEDA's own name for it has a prefix, which a long release name leaves no room for. */}}
      name: {{ $name }}
      behavior:
        scaleDown:
          stabilizationWindowSeconds: {{ $scaling.scaleDownAfterSeconds }}
  triggers:
    {{- range list "driftline.work.snapshots" "driftline.work.diffs" }}
    - type: kafka
      metadata:
        bootstrapServers: {{ join "," $kafka.brokers | quote }}
        topic: {{ print $kafka.prefix . | quote }}
        consumerGroup: {{ print $kafka.prefix . ".consumers" | quote }}
        lagThreshold: {{ int $scaling.lagPerWorker | quote }}
        offsetResetPolicy: earliest
        {{- /* KEDA's default protocol, 1.0, is older than the oldest that Kafka 4 supports. */}}
        version: 2.1.0
        {{- if include "driftline.kafkaTls" $kafka.tls }}
        tls: enable
        {{- end }}
        {{- with $kafka.sasl.mechanism }}
        sasl: {{ get (dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512" "oauthbearer" "oauthbearer") . }}
        {{- end }}
      {{- if $secrets }}
      authenticationRef:
        name: {{ $name }}
      {{- end }}
    {{- end }}
{{- if $secrets }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "driftline.metadata" (list $ "worker") | nindent 2 }}
spec:
  secretTargetRef:
    {{- range $parameter, $secret := $secrets }}
    - { parameter: {{ $parameter }}, name: {{ quote $secret.name }}, key: {{ quote $secret.key }} }
    {{- end }}
  {{- if $kafka.sasl.tokenUrl }}
  {{- /* KEDA takes these only as parameters of the authentication. */}}
  {{- $oauth := dict "oauthTokenEndpointUri" $kafka.sasl.tokenUrl }}
  {{- with $kafka.sasl.scope }}{{ $_ := set $oauth "scopes" (replace " " "," .) }}{{ end }}
  {{- with include "driftline.kafkaExtensions" $kafka.sasl }}{{ $_ := set $oauth "oauthExtensions" . }}{{ end }}
  configMapTargetRef:
    {{- range $parameter, $_ := $oauth }}
    - { parameter: {{ $parameter }}, name: {{ $name }}, key: {{ $parameter }} }
    {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "driftline.metadata" (list $ "worker") | nindent 2 }}
data: {{- toYaml $oauth | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
