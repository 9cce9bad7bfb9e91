apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-level-order}
spec:
  description: The order of the levels that a set uses, so that an edit of other levels does not have it audited again.
  imports: [grove-topologies as topology]
  functions:
    - name: inOrder
      cached: true
      parameters: [name, domains]
      expression: topology.levelsOf(name).orValue([]).map(level, level.domain in domains, level.domain)
    - name: isNarrower
      description: Of two domains that the set uses.
      parameters: [first, second]
      expression: topology.isNarrower(variables.used, first, second)
  variables:
    - name: used
      expression: inOrder(topology.topologyName, topology.keys.keys())
