apiVersion: cli.kyverno.io/v1alpha1
kind: Context
metadata: {name: cluster}
spec:
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: limits, namespace: search}
      data: {replicas: "10"}
