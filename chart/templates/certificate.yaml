{{- if and .Values.certManager.enabled (not .Values.certManager.certificate) }}
{{- $namespace := .Release.Namespace }}
{{- if not .Values.certManager.issuerRef }}
{{- /* A CA outlasts the certificates that it signs, so that renewing one does not change the caBundle. */}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: topoguard-root, namespace: {{ quote $namespace }}}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: topoguard-ca, namespace: {{ quote $namespace }}}
spec:
  isCA: true
  commonName: topoguard-ca
  secretName: topoguard-ca
  duration: 87600h0m0s
  issuerRef: {kind: Issuer, name: topoguard-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: topoguard-ca, namespace: {{ quote $namespace }}}
spec:
  ca: {secretName: topoguard-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: topoguard-serving, namespace: {{ quote $namespace }}}
spec:
  secretName: topoguard-serving
  dnsNames:
    - topoguard.{{ $namespace }}.svc
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "topoguard-ca") | toYaml | nindent 4 }}
{{- end }}
