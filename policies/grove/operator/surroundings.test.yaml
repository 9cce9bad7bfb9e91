apiVersion: topoguard.io/v1
kind: Test
metadata: {name: surroundings}
spec:
  bundles: [grove@4]
  object:
    apiVersion: operator.config.grove.io/v1beta1
    kind: OperatorConfiguration
    scheduler: {profiles: [{name: kai-scheduler}, {name: kueue}]}
  fixtures:
    - &definition {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
    - &stored {name: config, namespace: grove-system, creationTimestamp: "2026-01-01T00:00:00Z"}
    - &configMap
      apiVersion: v1
      kind: ConfigMap
      metadata: *stored
      data: {config.yaml: "apiVersion: operator.config.grove.io/v1beta1\nkind: OperatorConfiguration\n"}
  cases:
    - name: files without Grove's definitions tell nothing
      expect: {findings: []}
    - name: a cluster that lacks Kueue
      unserved: [Topology.kueue.x-k8s.io]
      expect: {findings: [{rule: config-backend-installed, fieldPath: "scheduler.profiles[1].name"}]}
    - name: definitions of Grove and of Kueue, but not of KAI
      state: [../fixtures/definition.yaml, {<<: *definition, metadata: {name: workloads.kueue.x-k8s.io}}]
      expect: {findings: [{rule: config-backend-installed, message: kai-scheduler}]}
    - name: stored in one namespace
      state: [*configMap]
      set: {metadata: *stored}
      expect: {findings: []}
    - name: and in another
      state: [*configMap, {<<: *configMap, metadata: {<<: *stored, namespace: tenant}}]
      set: {metadata: *stored}
      expect: {findings: [{rule: config-in-one-namespace, message: "grove-system, tenant"}]}
    - name: v1beta1 has no namespace for the lease
      set: {leaderElection.resourceNamespace: grove-system}
      expect: {findings: [{rule: config-key-current, fieldPath: leaderElection.resourceNamespace}]}
