{{- $generated := .Files.Get "generated.yaml" | fromYaml }}
{{- $certificate := include "topoguard.certificate" . }}
{{- $scheme := include "topoguard.scheme" . }}
{{- $image := .Values.image }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "topoguard.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "topoguard.labels" . | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels:
        {{- include "topoguard.labels" . | nindent 8 }}
    spec:
      serviceAccountName: topoguard
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: {{ add (dig "server" "drainSeconds" $generated.drainSeconds .Values.config | int) 25 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "topoguard.labels" . | nindent 14 }}
      containers:
        - name: topoguard
          image: {{ list (list $image.repository $image.tag | compact | join ":") $image.digest | compact | join "@" | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - serve
            - --config=/etc/topoguard/topoguard.yaml
            - --listen=:8443
            - --keep-serving
            {{- if $certificate }}
            - --tls-cert=/etc/tls/tls.crt
            - --tls-key=/etc/tls/tls.key
            {{- end }}
            {{- if ne .Values.role "all" }}
            - --role={{ .Values.role }}
            {{- end }}
            - --namespace={{ .Release.Namespace }}
          ports:
            - {name: https, containerPort: 8443, protocol: TCP}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            periodSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            periodSeconds: 2
            failureThreshold: 3
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/topoguard}
            - {name: tmp, mountPath: /tmp}
            {{- if $certificate }}
            - {name: tls, mountPath: /etc/tls}
            {{- end }}
      volumes:
        {{- /* One projected volume, so that the kubelet swaps the config and the bundles together. */}}
        - name: config
          projected:
            sources:
              {{- range keys $generated.configMaps | sortAlpha }}
              - configMap: {name: {{ . }}}
              {{- end }}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 32Mi}
        {{- with $certificate }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "topoguard.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "topoguard.labels" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https, protocol: TCP}
{{- /* With one replica it would block every drain of that node. */}}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "topoguard.metadata" . | nindent 2 }}
spec:
  minAvailable: 1
  selector:
    matchLabels:
      {{- include "topoguard.labels" . | nindent 6 }}
{{- end }}
