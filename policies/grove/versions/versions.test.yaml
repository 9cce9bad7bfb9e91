apiVersion: topoguard.io/v1
kind: Test
metadata: {name: versions}
spec:
  bundles: [grove@4]
  object: ../fixtures/set.yaml
  cases:
    - name: v1beta1
      set: {apiVersion: grove.io/v1beta1}
      expect: {findings: []}
    - name: before the definitions serve it
      state: [../fixtures/alpha-definition.yaml]
      set: {apiVersion: grove.io/v1beta1}
      expect: {findings: [{rule: api-version-served, message: not served by Grove's CRDs}]}
    - name: under an earlier generation
      bundles: [grove@3]
      set: {apiVersion: grove.io/v1beta1}
      expect: {findings: [{rule: api-version-served, message: newer than grove@3}]}
    - name: which only warns where the cluster has moved on
      bundles: [grove@3]
      state: [../fixtures/definition.yaml]
      set: {apiVersion: grove.io/v1beta1}
      expect: {allowed: true, findings: [{rule: api-version-known, hint: select grove@4}]}
    - name: a version that no bundle knows
      set: {apiVersion: grove.io/v1}
      expect: {allowed: false, findings: [{rule: api-version-served, message: newer than any of these bundles}]}
    - name: stored in such a version
      operation: AUDIT
      set: {apiVersion: grove.io/v1, metadata.resourceVersion: "7"}
      expect: {findings: [{rule: api-version-known, hint: upgrade topoguard}]}
    - name: the definitions are of this generation
      operation: PREFLIGHT
      state: [../fixtures/definition.yaml]
      expect: {findings: []}
    - name: they have been rolled back
      operation: PREFLIGHT
      state: [../fixtures/alpha-definition.yaml]
      expect: {findings: [{rule: generation-fits-cluster, hint: select grove@3}]}
    - name: a PodGangSet
      set: {kind: PodGangSet}
      expect: {findings: [{rule: workload-kind-current, message: its successor is PodCliqueSet}]}
    - name: on its way out
      operation: AUDIT
      set: {kind: PodGangSet, metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}
      expect: {findings: []}
