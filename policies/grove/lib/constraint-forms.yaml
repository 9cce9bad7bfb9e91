apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-constraint-forms}
spec:
  description: What Grove's CRD asks of a constraint, and when its webhook looks further.
  imports: [grove-capabilities as grove, grove-constraints as constraints, grove-topologies as topology]
  exports: [grove-topologies]
  functions:
    - name: namesDomain
      description: In generation 2 the set may hold just the name, for the constraints below it.
      parameters: [constraint]
      expression: |
        cel.bind(written, constraint.written,
          grove.hasPack && has(written.pack)
            ? (has(written.pack.required) || has(written.pack.preferred)) &&
              !('' in [?written.?packDomain, ?written.pack.?required, ?written.pack.?preferred])
          : has(written.packDomain) ? written.packDomain != '' && constraint.required != ''
          : grove.takesNameAlone && constraint.label == 'the set' && constraint.ownName != '' &&
            size(constraints.constraints) > 1)
  variables:
    - name: repairing
      description: From generation 3, Grove takes every update of an unrepaired set for a repair; 2 only one that adds a name.
      expression: |
        grove.namesTopologies && constraints.needsRepair && (!grove.keepsUnnamedSets ||
          size(constraints.constraints.filter(c, c.ownName != '')) >
          size(constraints.oldConstraints.filter(c, c.ownName != '')))
    - name: topologyFound
      expression: params.topology.enabled && topology.namesOneTopology && topology.topologyExists(topology.topologyName)
    - name: domainsFound
      expression: variables.topologyFound && size(topology.missingDomains) == 0
