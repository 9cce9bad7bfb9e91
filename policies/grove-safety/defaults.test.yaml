apiVersion: topoguard.io/v1
kind: Test
metadata: {name: new-defaults}
spec:
  bundles: [grove@4, grove-safety]
  params: {topology.enabled: true}
  state: [../grove/fixtures/binding.yaml]
  object: ../grove/fixtures/set.yaml
  cases:
    - name: a gang of eight that would start with one
      set: {"spec.template.cliques[2].spec.replicas": 8}
      expect: {allowed: true, findings: [gang-size-written], fixedFields: {"spec.template.cliques[2].spec.minAvailable": 8}}
    - name: in v1beta1 that has always been so
      set: {apiVersion: grove.io/v1beta1, "spec.template.cliques[2].spec.replicas": 8}
      expect: {findings: []}
    - name: pack.required
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}}
      expect: {findings: []}
    - name: packDomain
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack}}
      expect: {allowed: true, findings: [pack-domain-converted], fixedFields: {spec.template.topologyConstraint.pack.required: rack}}
    - name: in v1beta1 it is lost beside pack.preferred
      set:
        apiVersion: grove.io/v1beta1
        spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack, pack: {preferred: host}}
      expect: {allowed: false, findings: [{rule: constraint-fields-known, message: "in grove.io/v1beta1", hint: "write pack.required"}]}
    - name: the stored default is enough for Coherent
      setOld: &defaulted {"spec.template.podCliqueScalingGroups[0].rollingUpdate.maxUnavailable": 1}
      set: {spec.updateStrategy.type: Coherent}
      expect: {findings: []}
    - name: and in the way of OnDelete
      setOld: *defaulted
      set: {spec.updateStrategy.type: OnDelete}
      expect: {findings: [{rule: stored-default-suits-strategy, hint: kubectl replace}]}
