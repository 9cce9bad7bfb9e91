apiVersion: topoguard.io/v1
kind: Test
metadata: {name: cluster-topologies}
spec:
  bundles: [grove@3]
  object: ../fixtures/cluster-topology.yaml
  cases:
    - name: a new one
      expect: {allowed: false, findings: [{rule: topology-kind-current, message: successor is ClusterTopologyBinding}]}
    - name: one that is left over can be annotated
      setOld: {metadata.annotations: {a: b}}
      expect: {allowed: true, findings: [{rule: topology-kind-current, severity: warning}]}
    - name: but not edited
      setOld: {"spec.levels[0].key": example.com/spine}
      expect: {allowed: false}
    - name: on its way out
      operation: AUDIT
      set: {metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}
      expect: {findings: []}
