apiVersion: topoguard.io/v1
kind: Test
metadata: {name: constraint-form}
spec:
  bundles: [grove@3]
  params: {topology.enabled: true}
  state: [../fixtures/binding.yaml, ../fixtures/cluster-topology.yaml]
  object: ../fixtures/set.yaml
  cases:
    - name: a name alone
      set: {spec.template.topologyConstraint: {topologyName: grove-topology}}
      expect: {findings: [constraint-has-domain]}
    - name: an empty pack
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {}}}
      expect: {findings: [constraint-has-domain]}
    - name: an empty domain beside a good one
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: ""}}}
      expect: {findings: [constraint-has-domain]}
    - name: in generation 2 the set may hold just the name for its cliques
      bundles: [grove@2]
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology}
        "spec.template.cliques[0].topologyConstraint": {packDomain: host}
      expect: {findings: []}
    - name: a malformed domain
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: Rack}}}
      expect: {findings: [constraint-domain-valid, {rule: domain-is-a-level, hint: "did you mean rack?"}]}
    - name: generation 2 lets an unnamed set be updated
      bundles: [grove@2]
      set: {spec.template.topologyConstraint: {packDomain: rack}, spec.replicas: 2}
      setOld: {spec.template.topologyConstraint: {packDomain: rack}}
      expect:
        allowed: true
        findings: [topology-name-pending]
        fixedFields: {spec.template.topologyConstraint.topologyName: grove-topology}
    - name: a named set in generation 2
      bundles: [grove@2]
      operation: AUDIT
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack}}
      expect: {findings: []}
    - name: a stored set after topology-aware scheduling is turned off
      params: {topology.enabled: false}
      operation: AUDIT
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}}
      expect: {allowed: true, findings: [constraints-unenforced]}
    - name: an empty packDomain beside a pack
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: "", pack: {preferred: rack}}}
      setOld: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {preferred: rack}}}
      expect: {findings: [constraint-has-domain]}
    - name: an empty packDomain is more than just the name
      bundles: [grove@2]
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: ""}
        "spec.template.cliques[0].topologyConstraint": {packDomain: host}
      expect: {findings: [constraint-has-domain]}
    - name: an unknown field of pack is pruned, even if it is empty
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, note: ""}}}
      expect: {findings: []}
    - name: an empty name counts as unset
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}
        "spec.template.cliques[0].topologyConstraint": {topologyName: "", pack: {required: host}}
      expect: {findings: []}
    - name: generation 2 has no such leniency for a constraint that is being added
      bundles: [grove@2]
      set: {spec.template.topologyConstraint: {packDomain: rack}}
      setOld: {}
      expect: {findings: [constraint-not-added]}
