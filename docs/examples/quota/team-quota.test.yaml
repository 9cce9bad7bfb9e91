apiVersion: topoguard.io/v1
kind: Test
metadata: {name: quota}
spec:
  state: [namespaces.yaml]
  object: deployment.yaml
  cases:
    - name: scaling past the quota
      setOld: {spec.replicas: 2}
      set: {spec.replicas: 11}
      expect:
        allowed: false
        findings: [{rule: replicas-within-quota, fieldPath: spec.replicas}]
        fixedFields: {spec.replicas: 10}
