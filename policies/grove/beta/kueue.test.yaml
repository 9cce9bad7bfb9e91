apiVersion: topoguard.io/v1
kind: Test
metadata: {name: kueue}
spec:
  bundles: [grove@4]
  params: {topology.enabled: true, scheduler.profiles: [kueue]}
  state: [../fixtures/binding.yaml]
  object: ../fixtures/kueue-set.yaml
  fixtures:
    - &inRack {topologyName: grove-topology, pack: {required: rack}}
  cases:
    - name: an update that keeps the queue
      setOld: {spec.replicas: 2}
      expect: {findings: []}
    - name: no queue
      set: {metadata.labels: null}
      expect: {findings: [kueue-queue-present]}
    - name: another queue
      setOld: {'metadata.labels["kueue.x-k8s.io/queue-name"]': earlier}
      expect: {findings: [{rule: kueue-queue-immutable, message: from earlier}]}
    - name: a clique's own autoscaler
      set: {"spec.template.cliques[0].spec.autoScalingConfig": {maxReplicas: 4}}
      expect: {findings: [kueue-no-clique-autoscaling]}
    - name: one ungrouped clique may start in part
      set: {"spec.template.cliques[0].spec.replicas": 3}
      expect: {findings: []}
    - name: but not two
      set: {spec.template.podCliqueScalingGroups: null, "spec.template.cliques[0].spec.replicas": 3, "spec.template.cliques[2].spec.replicas": 3}
      expect: {findings: [{rule: kueue-one-partial-clique, fieldPath: "spec.template.cliques[2].spec.minAvailable", message: here router}]}
    - name: nor a grouped one
      set: {"spec.template.cliques[2].spec.replicas": 3}
      expect: {findings: [{rule: kueue-one-partial-clique, hint: "minAvailable: 3"}]}
    - name: 17 pod sets
      set: {"spec.template.podCliqueScalingGroups[0].replicas": 20, "spec.template.podCliqueScalingGroups[0].minAvailable": 8}
      expect: {findings: []}
    - name: 19 pod sets
      set: {"spec.template.podCliqueScalingGroups[0].replicas": 9, "spec.template.podCliqueScalingGroups[0].minAvailable": 9}
      expect: {findings: [{rule: kueue-pod-set-limit, message: starts 19}]}
    - name: required on one clique and preferred on another
      set:
        spec.template.cliques[0].topologyConstraint: *inRack
        spec.template.cliques[1].topologyConstraint: {topologyName: grove-topology, pack: {preferred: host}}
      expect: {findings: []}
    - name: required from the set and preferred from the group
      set: {spec.template.topologyConstraint: *inRack, "spec.template.podCliqueScalingGroups[0].topologyConstraint": {pack: {preferred: host}}}
      expect:
        findings:
          - {rule: kueue-one-pack-mode, message: leader, fieldPath: "spec.template.podCliqueScalingGroups[0].topologyConstraint.pack.preferred"}
          - {rule: kueue-one-pack-mode, message: worker}
    - name: generation 3 has no such backend
      bundles: [grove@3]
      object: {apiVersion: operator.config.grove.io/v1alpha1, kind: OperatorConfiguration, scheduler: {profiles: [{name: kueue}]}}
      expect: {findings: [config-profile-valid]}
