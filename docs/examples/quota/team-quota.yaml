apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: team-quota}
spec:
  match:
    resources: [{apiVersion: apps/v1, kind: Deployment}]
  inputs:
    - name: limits
      resource: {apiVersion: v1, kind: Namespace}
      projection: int(object.metadata.?annotations[?'example.com/max-replicas'].orValue('10'))
  variables:
    - name: limit
      expression: inputs.limits.get(object.metadata.namespace).orValue(10)
  rules:
    - id: replicas-within-quota
      expression: object.spec.?replicas.orValue(1) <= variables.limit
      message: ${object.spec.replicas} replicas are more than this namespace's ${variables.limit}
      fieldPath: spec.replicas
      hint: lower replicas, or raise the namespace's example.com/max-replicas
      fix: "[{'set': 'spec.replicas', 'value': variables.limit}]"
