apiVersion: topoguard.io/v1
kind: Test
metadata: {name: alignment}
spec:
  bundles: [grove@3]
  params: {topology.enabled: true}
  state: [../fixtures/binding.yaml, ../fixtures/cluster-topology.yaml]
  object: ../fixtures/set.yaml
  cases:
    - name: children inherit the name and narrow the domain
      set:
        spec.template.topologyConstraint: &block {topologyName: grove-topology, pack: {required: block}}
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": {pack: {required: rack}}
        "spec.template.cliques[2].topologyConstraint": {pack: {required: rack, preferred: host}}
      expect: {findings: []}
    - name: topology-aware scheduling is off
      params: {topology.enabled: false}
      set: {spec.template.topologyConstraint: {topologyName: absent, pack: {required: block}}}
      expect: {findings: [{rule: topology-enabled, hint: --set topology.enabled=true}]}
    - name: the name is added only where it cannot be inherited
      set:
        spec.template.topologyConstraint: {pack: {required: block}}
        "spec.template.cliques[2].topologyConstraint": {pack: {required: host}}
      expect:
        findings: [{rule: topology-name-present, fieldPath: spec.template.topologyConstraint}]
        fixedFields:
          spec.template.topologyConstraint.topologyName: grove-topology
          "spec.template.cliques[2].topologyConstraint.topologyName": null
    - name: a name does not pass to a clique outside the group
      set:
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": *block
        "spec.template.cliques[0].topologyConstraint": {pack: {required: host}}
        "spec.template.cliques[2].topologyConstraint": {pack: {required: host}}
      expect: {findings: [{rule: topology-name-present, message: clique router, hint: you can name grove-topology}]}
    - name: a child overrides the name
      set:
        spec.template.topologyConstraint: *block
        "spec.template.cliques[2].topologyConstraint": {topologyName: other, pack: {required: host}}
      expect: {findings: [one-topology-per-set]}
    - name: the topology is absent
      set: {spec.template.topologyConstraint: {topologyName: absent, pack: {required: nowhere}}}
      expect: {findings: [{rule: topology-exists, hint: "you can name grove-topology; create it"}]}
    - name: a preferred domain that is not a level
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: numa}}}
      expect: {findings: [{rule: domain-is-a-level, fieldPath: spec.template.topologyConstraint.pack.preferred}]}
    - name: a clique is broader than its group
      set:
        spec.template.topologyConstraint: *block
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": {pack: {required: host}}
        "spec.template.cliques[2].topologyConstraint": {pack: {required: rack}}
      expect: {findings: [{rule: parent-not-narrower, message: group model}]}
    - name: a group does not bind a clique outside it
      set:
        spec.template.topologyConstraint: *block
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": {pack: {required: host}}
        "spec.template.cliques[0].topologyConstraint": {pack: {required: rack}}
      expect: {findings: []}
    - name: a plain update is not checked against the topology
      set: {spec.template.topologyConstraint: &gone {topologyName: absent, pack: {required: rack}}, spec.replicas: 2}
      setOld: {spec.template.topologyConstraint: *gone}
      expect: {findings: []}
    - name: generation 1 orders domains by their names, not by the list
      bundles: [grove@1]
      state:
        - apiVersion: grove.io/v1alpha1
          kind: ClusterTopology
          metadata: {name: grove-topology}
          spec: {levels: [{domain: host, key: h}, {domain: zone, key: z}]}
      set:
        spec.template.topologyConstraint: {packDomain: host}
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": {packDomain: zone}
      expect: {findings: [parent-not-narrower]}
    - name: generation 1 takes the levels from the operator's configuration
      bundles: [grove@1]
      state:
        - apiVersion: operator.config.grove.io/v1alpha1
          kind: OperatorConfiguration
          topologyAwareScheduling: {enabled: true, levels: [{domain: zone, key: z}]}
      set: {spec.template.topologyConstraint: {packDomain: zone}}
      expect: {findings: []}
    - name: generation 2 prunes pack, so only packDomain counts
      bundles: [grove@2]
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack, pack: {required: host}}
        "spec.template.cliques[0].topologyConstraint": {packDomain: rack, pack: {preferred: nowhere}}
      expect: {findings: []}
    - name: nor does pack hide a bad packDomain in generation 1
      bundles: [grove@1]
      set: {spec.template.topologyConstraint: {packDomain: zone, pack: {required: rack}}}
      expect: {findings: [{rule: domain-is-a-level, fieldPath: spec.template.topologyConstraint.packDomain}]}
    - name: generation 1 has no name to correct
      bundles: [grove@1]
      params: {topology.name: absent}
      set: {spec.template.topologyConstraint: {packDomain: rack}}
      expect:
        findings: [{rule: topology-exists, fieldPath: spec.template.topologyConstraint, hint: OperatorConfiguration}]
    - name: a topology that could not be stored does not count
      state:
        - apiVersion: grove.io/v1alpha1
          kind: ClusterTopologyBinding
          metadata: {name: grove-topology}
          spec: {levels: [block, rack]}
      set: {spec.template.topologyConstraint: *block}
      expect: {findings: [topology-exists]}
