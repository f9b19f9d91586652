{{- $tls := .Values.kafka.tls }}
{{- range $role := list "api" "worker" "alerter" }}
{{- $own := get $.Values $role }}
{{- $component := dict "app.kubernetes.io/component" $role }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "driftline.metadata" (list $ $role $component) | nindent 2 }}
spec:
  {{- if not ($own.autoscaling).enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "driftline.selector" $ | nindent 6 }}
      {{- toYaml $component | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "driftline.labels" $ | fromYaml) $component ($own.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $own.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "driftline.pod" (list $ $own) | nindent 6 }}
      serviceAccountName: {{ include "driftline.serviceAccount" $ }}
      terminationGracePeriodSeconds: {{ $.Values.terminationGracePeriodSeconds }}
      containers:
        - name: {{ $role }}
          {{- include "driftline.container" (list $ $own) | nindent 10 }}
          args:
            - serve
            - --role={{ $role }}
            - --config=/etc/driftline/driftline.yaml
            - {{ print "--host=" $.Values.listenAddress | quote }}
            - --port={{ $own.port }}
            - --loglevel={{ $.Values.logLevel }}
            {{- with $own.environment }}
            - {{ print "--environment=" . | quote }}
            {{- end }}
            {{- with $own.memoryLimit }}
            - {{ print "--memory-limit=" . | quote }}
            {{- end }}
          env:
            {{- include "driftline.env" $ | nindent 12 }}
            - name: DRIFTLINE_CACHE_SIZE
              value: {{ $own.spill.cacheSize | quote }}
            {{- with $.Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - name: http
              containerPort: {{ $own.port }}
          {{- /* Only readiness asks the database: restarting a pod would not bring that back. */}}
          {{- range $probe, $path := dict "startup" "/healthz" "liveness" "/healthz" "readiness" "/readyz" }}
          {{ $probe }}Probe:
            httpGet:
              path: {{ $path }}
              port: http
            {{- toYaml (get $.Values.probes $probe) | nindent 12 }}
          {{- end }}
          {{- if eq $role "api" }}
          {{- /* Requests keep coming until every proxy has heard that the pod is going. */}}
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          {{- end }}
          volumeMounts:
            - { name: config, mountPath: /etc/driftline, readOnly: true }
            - { name: spill, mountPath: /tmp }
            {{- if not $.Values.snapshots.url }}
            - { name: snapshots, mountPath: /var/lib/driftline/snapshots }
            {{- end }}
            {{- if $tls.caSecret }}
            - { name: kafka-ca, mountPath: /etc/kafka/ca, readOnly: true }
            {{- end }}
            {{- if $tls.clientSecretName }}
            - { name: kafka-client, mountPath: /etc/kafka/client, readOnly: true }
            {{- end }}
            {{- with $.Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "driftline.fullname" $ }}
        - name: spill
          {{- if $own.spill.storageClass }}
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes: [ReadWriteOnce]
                storageClassName: {{ $own.spill.storageClass | quote }}
                resources:
                  requests:
                    storage: {{ $own.spill.size }}
          {{- else }}
          emptyDir:
            sizeLimit: {{ $own.spill.size }}
          {{- end }}
        {{- if not $.Values.snapshots.url }}
        - name: snapshots
          persistentVolumeClaim:
            claimName: {{ required "Set snapshots.url or snapshots.existingClaim: all pods must share the snapshots." $.Values.snapshots.existingClaim | quote }}
        {{- end }}
        {{- with $tls.caSecret }}
        - name: kafka-ca
          secret:
            secretName: {{ quote .name }}
            items:
              - { key: {{ quote .key }}, path: ca.crt }
        {{- end }}
        {{- with $tls.clientSecretName }}
        - name: kafka-client
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with $.Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
{{- end }}
