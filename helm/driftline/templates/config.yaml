apiVersion: v1
kind: ConfigMap
metadata: {{- include "driftline.metadata" (list $ "") | nindent 2 }}
data:
  driftline.yaml: | {{- toYaml .Values.config | nindent 4 }}
  {{- /* In the same ConfigMap, so that all the files change at one moment and a new one needs no new mount. */}}
  {{- range $name, $content := .Values.configFiles }}
  {{ quote $name }}: {{ ternary $content (toYaml $content) (kindIs "string" $content) | quote }}
  {{- end }}
