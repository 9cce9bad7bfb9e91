apiVersion: topoguard.io/v1
kind: Test
metadata: {name: constraints-effective}
spec:
  bundles: [grove-safety]
  params: {topology.enabled: true}
  state: [../grove/fixtures/binding.yaml]
  object: ../grove/fixtures/set.yaml
  cases:
    - name: constraints in their places
      set:
        spec.template.topologyConstraint: &rack {topologyName: grove-topology, pack: {required: rack}}
        "spec.template.podCliqueScalingGroups[0].topologyConstraint": *rack
        "spec.template.cliques[2].topologyConstraint": *rack
      expect: {findings: [], skipped: [gang-fits]}
    - name: one inside a clique's spec
      set: &inside {"spec.template.cliques[2].spec.topologyConstraint": *rack}
      expect:
        allowed: false
        findings: [{rule: constraint-in-place, fieldPath: "spec.template.cliques[2].spec.topologyConstraint"}]
    - name: which an update does not introduce
      set: {<<: *inside, spec.replicas: 2}
      setOld: *inside
      expect: {allowed: true}
    - name: misspelt, too high, and without its wrapper
      set:
        spec.template.toplogyConstraints: *rack
        spec.topologyConstraint: *rack
        "spec.template.podCliqueScalingGroups[0].packDomain": rack
      expect: {findings: [constraint-in-place, constraint-in-place, constraint-in-place]}
    - name: a pod's own spread constraints are not one
      set: {"spec.template.cliques[2].spec.podSpec.topologySpreadConstraints": [{maxSkew: 1}]}
      expect: {findings: []}
    - name: a misspelt field
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, prefered: host}}}
      expect: {findings: [{rule: constraint-fields-known, hint: "did you mean preferred?"}]}
    - name: a field of a later generation
      bundles: [grove@1, grove-safety]
      state: [../grove/fixtures/cluster-topology.yaml]
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack}}
      expect: {findings: [{rule: constraint-fields-known, message: "in this version of Grove"}]}
    - name: the default scheduler ignores constraints
      set: {spec.template.topologyConstraint: *rack, "spec.template.cliques[0].spec.podSpec.schedulerName": null}
      expect: {allowed: true, findings: [scheduler-enforces-constraints]}
    - name: a group with more replicas than minAvailable
      set: {spec.template.topologyConstraint: *rack, "spec.template.podCliqueScalingGroups[0].replicas": 2}
      expect:
        findings: [{rule: scaled-replicas-kept-together, fieldPath: "spec.template.podCliqueScalingGroups[0].replicas"}]
    - name: a group that can scale to more
      set:
        spec.template.topologyConstraint: *rack
        "spec.template.podCliqueScalingGroups[0].scaleConfig": {maxReplicas: 2}
      expect:
        findings:
          - rule: scaled-replicas-kept-together
            fieldPath: "spec.template.podCliqueScalingGroups[0].scaleConfig.maxReplicas"
    - name: a set that only prefers a domain promises nothing
      set:
        spec.template.topologyConstraint: {topologyName: grove-topology, pack: {preferred: rack}}
        "spec.template.podCliqueScalingGroups[0].replicas": 2
      expect: {findings: []}
    - name: misspelt in both halves
      set: {"spec.template.cliques[0].toplogyContraint": *rack}
      expect: {findings: [constraint-in-place]}
