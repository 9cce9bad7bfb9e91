apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-pack}
spec:
  description: pack, and the packDomain that it replaces.
  imports:
    - grove-constraint-forms as forms
    - grove-constraints as constraints
    - grove-generation as generation
    - grove-sets as workload
    - grove-topologies as topology
  match: {resources: [workload.podCliqueSet]}
  matchConditions:
    - {name: constrained, expression: constraints.constrained}
  functions:
    - name: hasOneSpelling
      parameters: [constraint]
      expression: "!(has(constraint.written.packDomain) && constraint.written.?pack.?required.hasValue())"
  variables:
    - name: withPackDomain
      expression: constraints.constraints.filter(c, has(c.written.packDomain))
    - name: reachesWebhook
      description: Grove sends no warnings about a set whose constraints its CRD refuses.
      expression: |
        (size(variables.withPackDomain) == 0 || request.operation != 'CREATE') &&
        constraints.constraints.all(c, forms.namesDomain(c) && hasOneSpelling(c)) &&
        topology.domains.all(use, generation.isDomain(use.name))
  rules:
    - id: pack-domain-not-new
      description: A new set does not use packDomain.
      operations: [CREATE]
      forEach: constraint in variables.withPackDomain
      message: packDomain cannot be used in a new set
      fieldPath: ${constraint.path}.packDomain
      hint: "write pack: {required: ${constraint.packDomain}}"
      fix: constraints.packFix(constraint)

    - id: pack-domain-deprecated
      description: A stored set may keep packDomain, but the same manifest fails on a new cluster.
      severity: warning
      operations: [UPDATE, AUDIT]
      forEach: constraint in variables.withPackDomain
      expression: "!variables.reachesWebhook"
      message: packDomain is deprecated, and the set could not be created again with it
      fieldPath: ${constraint.path}.packDomain
      hint: >-
        ${constraints.needsRepair ? 'once topologyName is stored, ' : ''}write pack:
        {required: ${constraint.packDomain}}
      fix: constraints.packFix(constraint)

    - id: pack-has-one-spelling
      description: No constraint has both packDomain and pack.required.
      operations: [UPDATE, AUDIT]
      forEach: constraint in variables.withPackDomain
      expression: hasOneSpelling(constraint)
      message: the constraint on ${constraint.label} has both packDomain and pack.required
      fieldPath: ${constraint.path}.packDomain
      hint: remove packDomain
      fix: constraints.packFix(constraint)

    - id: preferred-not-redundant
      description: A preferred domain that is broader than the required one adds nothing.
      severity: warning
      operations: [CREATE, AUDIT]
      when: forms.domainsFound
      forEach: c in constraints.constraints.filter(c, c.preferred != '')
      expression: "!(topology.isNarrower(topology.levelNames, c.required, c.preferred) && variables.reachesWebhook)"
      message: preferring one ${c.preferred} is redundant, since ${c.label} already requires one ${c.required}
      fieldPath: ${c.path}.pack.preferred
      hint: remove it, or prefer a level narrower than ${c.required}
