apiVersion: topoguard.io/v1
kind: Test
metadata: {name: scheduler-references}
spec:
  bundles: [grove@3]
  object: ../fixtures/binding.yaml
  cases:
    - name: what is referred to need not exist
      set: {spec.schedulerTopologyBindings: [&kai {schedulerName: kai-scheduler, topologyReference: site}]}
      expect: {findings: []}
    - name: one scheduler twice
      set: {spec.schedulerTopologyBindings: [*kai, *kai]}
      expect: {findings: [reference-once-per-scheduler]}
    - name: a scheduler that is not topology-aware
      set: {spec.schedulerTopologyBindings: [{schedulerName: default-scheduler, topologyReference: site}]}
      expect: {findings: [{rule: reference-scheduler-usable, message: not topology-aware, hint: use kai-scheduler}]}
    - name: a scheduler that is not enabled
      params: {scheduler.profiles: []}
      set: {spec.schedulerTopologyBindings: [*kai]}
      expect: {findings: [{rule: reference-scheduler-usable, message: not an enabled}]}
    - name: generation 2 reads both spellings
      bundles: [grove@2]
      object: ../fixtures/cluster-topology.yaml
      set:
        spec.schedulerReferences: [{schedulerName: kai-scheduler, reference: site}]
        spec.schedulerTopologyReferences: [*kai]
      expect: {findings: [reference-once-per-scheduler]}
