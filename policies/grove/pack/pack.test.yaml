apiVersion: topoguard.io/v1
kind: Test
metadata: {name: pack}
spec:
  bundles: [grove@3]
  params: {topology.enabled: true}
  state: [../fixtures/binding.yaml, ../fixtures/cluster-topology.yaml]
  object: ../fixtures/set.yaml
  cases:
    - name: packDomain in a new set
      set: {spec.template.topologyConstraint: &old {topologyName: grove-topology, packDomain: rack}}
      expect:
        findings: [pack-domain-not-new]
        fixedFields: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}}
    - name: an unrepaired set gets its name first, and keeps packDomain for now
      set: {spec.template.topologyConstraint: {packDomain: rack}}
      setOld: {spec.template.topologyConstraint: {packDomain: rack}}
      expect:
        findings: [topology-name-present, pack-domain-deprecated]
        fixedFields: {spec.template.topologyConstraint: *old}
    - name: both spellings
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack, pack: {required: rack}}}
      setOld: {spec.template.topologyConstraint: *old}
      expect: {findings: [pack-has-one-spelling]}
    - name: a preference broader than the requirement
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: block}}}
      expect: {allowed: true, findings: [preferred-not-redundant]}
    - name: a preference equal to it
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: rack}}}
      expect: {findings: []}
    - name: a set that the CRD refuses draws no warning
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: block}}
        "spec.template.cliques[0].topologyConstraint": {packDomain: host}
      expect: {findings: [pack-domain-not-new]}
    - name: one that the webhook refuses does
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: block}}
        "spec.template.cliques[0].topologyConstraint": {pack: {required: block}}
      expect: {findings: [parent-not-narrower, preferred-not-redundant]}
