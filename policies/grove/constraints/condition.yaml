apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-levels-condition}
spec:
  description: The condition that Grove's operator keeps on each set.
  imports:
    - grove-capabilities as grove
    - grove-constraints as constraints
    - grove-generation as generation
    - grove-sets as workload
    - grove-topologies as topology
  match: {resources: [workload.podCliqueSet]}
  conditions:
    - type: TopologyLevelsUnavailable
      description: Whether the levels that a set asks for still exist. If one does not, its pods run unconstrained.
      healthy: "False"
      when: params.topology.enabled || grove.namesTopologies && constraints.constrained
      cases:
        - when: "!params.topology.enabled"
          status: Unknown
          reason: TopologyAwareSchedulingDisabled
          message: Topology-aware scheduling is off, so the constraints are not enforced.
        - when: grove.namesTopologies && !constraints.constrained
          status: "False"
          reason: AllClusterTopologyLevelsAvailable
          message: The set has no topology constraints.
        - when: topology.topologyName == '' || grove.conditionNeedsOneName && !topology.namesOneTopology
          status: Unknown
          reason: TopologyNameMissing
          message: The constraints do not name one topology, so they are not enforced. Add topologyName.
        - when: grove.missingTopologyIsUnavailable && !topology.topologyExists(topology.topologyName)
          status: "True"
          reason: ClusterTopologyNotFound
          message: &notFound ${generation.topologyKind} ${topology.topologyName} does not exist.
        - when: "!topology.topologyExists(topology.topologyName)"
          status: Unknown
          reason: ClusterTopologyNotFound
          message: *notFound
        - when: size(topology.missingDomains) > 0
          status: "True"
          reason: ClusterTopologyLevelsUnavailable
          message: ${generation.topologyKind} ${topology.topologyName} has no level ${topology.missingDomains}.
        - status: "False"
          reason: AllClusterTopologyLevelsAvailable
          message: ${generation.topologyKind} ${topology.topologyName} has every level that the set uses.
