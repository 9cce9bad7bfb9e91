apiVersion: topoguard.io/v1
kind: Test
metadata: {name: scheduler-sync}
spec:
  bundles: [grove@3]
  object: ../fixtures/binding.yaml
  fixtures:
    - &levels [{nodeLabel: example.com/block}, {nodeLabel: example.com/rack}, {nodeLabel: kubernetes.io/hostname}]
    - &kai {apiVersion: kai.scheduler/v1alpha1, kind: Topology, spec: {levels: *levels}}
    - &owner {kind: ClusterTopologyBinding, name: grove-topology, uid: first, controller: true}
    - &toSite [{schedulerName: kai-scheduler, topologyReference: site}]
  cases:
    - name: a managed topology is created
      set: {metadata.generation: 4}
      expect:
        outputs: [{kind: Topology, metadata: {name: grove-topology}, spec: {levels: *levels}}]
        conditions: {SchedulerTopologyDrift: {status: "False", reason: InSync}}
        status:
          observedGeneration: 4
          schedulerTopologyStatuses: [{schedulerName: kai-scheduler, topologyReference: grove-topology, inSync: true}]
    - name: and recreated when the levels change
      state: [{<<: *kai, metadata: {name: grove-topology, ownerReferences: [*owner]}}]
      set: {metadata.uid: first, "spec.levels[0].key": example.com/spine}
      expect: {conditions: {SchedulerTopologyDrift: {reason: InSync}}}
    - name: one that an earlier object of this name owns is left alone
      state: [{<<: *kai, metadata: {name: grove-topology, ownerReferences: [*owner]}}]
      set: {metadata.uid: second}
      expect: {conditions: {SchedulerTopologyDrift: {reason: Drift, message: belongs to something else}}}
    - name: levels that KAI refuses are not written
      set: {"spec.levels[3]": {domain: numa, key: example.com/numa}}
      expect:
        outputs: []
        conditions: {SchedulerTopologyDrift: {status: "True", message: must be the last level}}
    - name: KAI is not installed
      unserved: [Topology.kai.scheduler]
      expect: {conditions: {SchedulerTopologyDrift: {status: "True", message: CRD is not installed}}}
    - name: a reference is only compared
      state: [{<<: *kai, metadata: {name: site, generation: 7}}]
      set: {spec.schedulerTopologyBindings: *toSite, "spec.levels[0].key": example.com/spine}
      expect:
        outputs: []
        conditions: {SchedulerTopologyDrift: {status: "True", reason: Drift}}
        status:
          schedulerTopologyStatuses:
            - {topologyReference: site, inSync: false, schedulerBackendTopologyObservedGeneration: 7}
    - name: a reference to a scheduler that is not enabled
      params: {scheduler.profiles: []}
      set: {spec.schedulerTopologyBindings: *toSite}
      expect: {conditions: {SchedulerTopologyDrift: {status: Unknown, reason: TopologyNotFound}}}
    - name: no topology-aware scheduler
      params: {scheduler.profiles: []}
      expect: {outputs: [], conditions: {SchedulerTopologyDrift: null}}
    - name: generation 2 spells the status as the topology does
      bundles: [grove@2]
      object: ../fixtures/cluster-topology.yaml
      set: &short {spec.schedulerReferences: [{schedulerName: kai-scheduler, reference: site}]}
      expect: {status: {schedulerTopologyStatuses: [{reference: site}]}}
    - name: unless the installed CRD spells it otherwise
      bundles: [grove@2]
      object: ../fixtures/cluster-topology.yaml
      state:
        - apiVersion: apiextensions.k8s.io/v1
          kind: CustomResourceDefinition
          metadata: {name: clustertopologies.grove.io}
          spec: {versions: []}
      set: *short
      expect: {status: {schedulerTopologyStatuses: [{topologyReference: site}]}}
    - name: a reference to a Topology with no levels
      state: [{apiVersion: kai.scheduler/v1alpha1, kind: Topology, metadata: {name: site}}]
      set: {spec.schedulerTopologyBindings: *toSite}
      expect: {conditions: {SchedulerTopologyDrift: {status: "True", reason: Drift}}}
    - name: an audit of a stored topology that is in sync
      operation: AUDIT
      state: [{<<: *kai, metadata: {name: grove-topology, ownerReferences: [*owner]}}]
      set: {metadata.uid: first}
      expect: {findings: []}
    - name: of one whose KAI Topology is absent
      operation: AUDIT
      set: {metadata.uid: first}
      expect: {findings: [{rule: scheduler-topology-in-sync, message: does not exist}]}
    - name: of a manifest
      operation: AUDIT
      expect: {findings: [], skipped: [scheduler-topology-in-sync]}
    - name: Kueue's is managed beside KAI's
      bundles: [grove@4]
      params: &both {scheduler.profiles: [kai-scheduler, kueue]}
      expect:
        outputs:
          - {apiVersion: kai.scheduler/v1alpha1, spec: {levels: *levels}}
          - {apiVersion: kueue.x-k8s.io/v1beta2, spec: {levels: *levels}}
        status: {schedulerTopologyStatuses: [{schedulerName: kai-scheduler, inSync: true}, {schedulerName: kueue, inSync: true}]}
    - name: or only compared
      bundles: [grove@4]
      params: *both
      operation: AUDIT
      state: [{apiVersion: kueue.x-k8s.io/v1beta2, kind: Topology, metadata: {name: site}, spec: {levels: [{nodeLabel: a}]}}]
      set: {spec.schedulerTopologyBindings: [{schedulerName: kueue, topologyReference: site}]}
      expect:
        findings: [{rule: scheduler-topology-in-sync, message: Kueue Topology site has the levels a.}]
        outputs: [{apiVersion: kai.scheduler/v1alpha1}]
        conditions: {SchedulerTopologyDrift: {status: "True", message: Kueue Topology site}}
