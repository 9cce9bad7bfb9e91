apiVersion: topoguard.io/v1
kind: Test
metadata: {name: scaling}
spec:
  bundles: [grove@4]
  object: ../fixtures/set.yaml
  cases:
    - name: minReplicas defaults to minAvailable
      set:
        spec.template.podCliqueScalingGroups[0].replicas: 4
        spec.template.podCliqueScalingGroups[0].scaleConfig: {maxReplicas: 2}
        spec.template.cliques[0].spec.autoScalingConfig: {maxReplicas: 2}
        spec.template.cliques[0].spec.replicas: null
      expect: {findings: []}
    - name: a group with no maxReplicas
      set: {"spec.template.podCliqueScalingGroups[0].scaleConfig": {}}
      expect: {findings: [{rule: group-max-replicas, message: below its minReplicas of 1}]}
    - name: which generation 3 admits
      bundles: [grove@3]
      set: {"spec.template.podCliqueScalingGroups[0].scaleConfig": {}}
      expect: {findings: []}
    - name: a rolling update on a group, with no upper bound
      set: {spec.updateStrategy.type: Coherent, "spec.template.podCliqueScalingGroups[0].rollingUpdate": {maxUnavailable: 50, progressDeadline: 10m}}
      expect: {findings: []}
    - name: on a clique in the group
      set: {"spec.template.cliques[1].rollingUpdate": {}}
      expect: {findings: [{rule: rolling-update-in-place, hint: move it to group model}]}
    - name: under OnDelete
      set: {spec.updateStrategy.type: OnDelete, "spec.template.cliques[0].rollingUpdate": {maxUnavailable: 1}}
      expect: {findings: [{rule: rolling-update-in-place, message: OnDelete}]}
    - name: nothing may be unavailable, and there is no time
      set: {"spec.template.cliques[0].rollingUpdate": {maxUnavailable: 0, progressDeadline: 0s}}
      expect: {findings: [max-unavailable-valid, progress-deadline-positive]}
    - name: Coherent takes minAvailable at once
      set:
        spec.updateStrategy.type: Coherent
        spec.template.podCliqueScalingGroups[0]: {name: model, cliqueNames: [worker], replicas: 3, minAvailable: 3, rollingUpdate: {maxUnavailable: 2}}
      expect: {findings: [{rule: max-unavailable-valid, hint: use 3 or more}]}
---
apiVersion: topoguard.io/v1
kind: Test
metadata: {name: beta-constraints}
spec:
  bundles: [grove@4]
  params: {topology.enabled: true}
  state: [../fixtures/binding.yaml]
  object: ../fixtures/set.yaml
  cases:
    - name: v1beta1 drops packDomain
      set: {apiVersion: grove.io/v1beta1, spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack}}
      expect:
        findings: [{rule: constraint-has-domain, hint: v1beta1 has no packDomain}]
        fixedFields: {spec.template.topologyConstraint.pack.required: rack}
    - name: so beside pack.preferred it loses the stored required domain
      setOld: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: host}}}
      set:
        apiVersion: grove.io/v1beta1
        spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack, pack: {preferred: host}}
      expect: {findings: [constraint-not-changed]}
    - name: in v1alpha1 it is the stored pack.required
      setOld: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}}
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, packDomain: rack}}
      expect: {findings: []}
    - name: a converted set with no name is repaired
      setOld: {spec.template.topologyConstraint: {pack: {required: rack}}}
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack}}}
      expect: {findings: []}
    - name: but a repair adds no preferred domain
      setOld: {spec.template.topologyConstraint: {packDomain: rack}}
      set: {spec.template.topologyConstraint: {topologyName: grove-topology, pack: {required: rack, preferred: host}}}
      expect: {findings: [constraint-not-changed]}
    - name: leaving out a stored minAvailable changes it to 1
      setOld: {"spec.template.cliques[0].spec.replicas": 8, "spec.template.cliques[0].spec.minAvailable": 8}
      set: {"spec.template.cliques[0].spec.replicas": 8}
      expect: {findings: [{rule: field-immutable, hint: defaults to 1}]}
    - name: writing it out in an earlier manifest is no change
      setOld: {"spec.template.cliques[0].spec.replicas": 8}
      set: {"spec.template.cliques[0].spec.replicas": 8, "spec.template.cliques[0].spec.minAvailable": 8}
      expect: {findings: []}
