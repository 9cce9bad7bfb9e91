apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: level-exists}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - {apiGroups: [grove.io], apiVersions: [v1alpha1], operations: [CREATE], resources: [podcliquesets]}
  variables:
    - name: constraint
      expression: object.spec.template.topologyConstraint
    - name: topology
      expression: resource.Get('grove.io/v1alpha1', 'clustertopologybindings', '', variables.constraint.topologyName)
  validations:
    - expression: variables.topology.spec.levels.exists(level, level.domain == variables.constraint.pack.required)
      message: the required level is not in the topology
