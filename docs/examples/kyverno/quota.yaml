apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: namespace-quota}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}
  validations:
    - expression: object.spec.replicas <= int(resource.Get('v1', 'configmaps', 'search', 'limits').data.replicas)
      message: more replicas than the ConfigMap allows
