apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-fit}
spec:
  description: Gangs that no domain could hold, even with nothing else running.
  imports:
    - cluster-nodes as cluster
    - grove-sets as workload
    - grove-topologies as topology
    - packing as packing
    - scheduling as scheduling
  match: {resources: [workload.podCliqueSet]}
  functions:
    - name: podsOf
      description: The minAvailable pods of these cliques, so many times over.
      parameters: [names, times]
      expression: |
        names.map(name, name in variables.pods && times > 0, times == 1 ? variables.pods[name]
          : variables.pods[name].merge({'count': variables.pods[name].count * double(times)}))
    - name: gangOf
      description: A group's constraint holds for each replica. The set's holds minAvailable replicas of each group.
      parameters: [owner]
      expression: |
        has(owner.pod) ? podsOf([owner.name], 1)
          : has(owner.cliqueNames) ? podsOf(owner.cliqueNames, 1)
          : podsOf(workload.cliqueNames.filter(name, !(name in workload.memberships)), 1) +
            workload.groups.map(group, podsOf(group.cliqueNames, group.minAvailable)).flatten()
  variables:
    - name: capacityKnown
      expression: cluster.inputs.nodes.list().exists(node, size(node.allocatable) > 0)
    - name: pods
      description: By clique name.
      expression: |
        workload.cliques.filter(c, c.minAvailable > 0).groupBy(c, c.name).transformMap(name, found, {
          'count': double(found[0].minAvailable),
          'requests': scheduling.requestsOf(found[0].pod),
          'placement': scheduling.placementOf(found[0].pod),
        })
    - name: packed
      description: The required domains that are levels. Grove leaves the others out.
      expression: topology.requiredDomains.filter(use, topology.keys[use.name] != '')
    - name: shortfalls
      expression: |
        variables.packed.map(use, {
          'use': use,
          'why': packing.shortfallOf(topology.keys[use.name], use.name, gangOf(use.constraint.owner)),
        }).filter(gang, gang.why != '')
  rules:
    - id: gang-fits
      description: What must be packed together fits in the largest domain at that level, among the nodes it may use.
      severity: warning
      when: size(variables.packed) > 0
      skip: {when: "!variables.capacityKnown", reason: no Nodes in view that report their capacity}
      forEach: gang in variables.shortfalls
      message: ${gang.use.constraint.label} ${gang.why}
      fieldPath: ${topology.domainPath(gang.use)}
      hint: add nodes, require a broader level, or ask for less; until then the gang cannot be placed
  conditions:
    - type: TopologyUnsatisfiable
      description: Whether some gang of the set can never fit on the present nodes.
      healthy: "False"
      when: params.topology.enabled && size(variables.packed) > 0 && variables.capacityKnown
      cases:
        - when: size(variables.shortfalls) > 0
          status: "True"
          reason: GangCannotFit
          message: ${variables.shortfalls.map(gang, gang.use.constraint.label + ' ' + gang.why).join('. ')}
        - status: "False"
          reason: CapacitySufficient
          message: No gang needs more than the largest domain at its level offers.
