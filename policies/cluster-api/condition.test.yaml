apiVersion: topoguard.io/v1
kind: Test
metadata: {name: capi-consistency}
spec:
  bundles: [cluster-api]
  featureGates: {ClusterManagedTopologies: true}
  state: [testdata/class.yaml, testdata/v1beta1-class.yaml, testdata/templates.yaml, testdata/deployments.yaml]
  object: testdata/cluster.yaml
  fixtures:
    - &consistent {conditions: {ManagedTopologyConsistent: {status: "True", reason: Consistent}}}
    - &leftAlone {conditions: {ManagedTopologyConsistent: null}}
    - &extra
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: extra
        namespace: fleet
        labels: &owned {topology.cluster.x-k8s.io/owned: "", topology.cluster.x-k8s.io/deployment-name: a100}
      spec: {clusterName: train}
    - &bare {spec.topology.workers: null, spec.topology.variables: null, metadata.name: bare}
  cases:
    - {name: all is as the topology says, operation: AUDIT, expect: *consistent}
    - {name: no topology, set: {spec.topology: null}, expect: {conditions: {ManagedTopologyConsistent: null}}}
    - {name: paused, set: {spec.paused: true}, expect: *leftAlone}
    - {name: paused by annotation, set: {metadata.annotations: {cluster.x-k8s.io/paused: ""}}, expect: *leftAlone}
    - {name: being deleted, set: {metadata.deletionTimestamp: "2026-01-01T00:00:00Z"}, expect: *leftAlone}

    - name: no class
      set: {spec.topology.classRef.name: gone}
      expect: {conditions: {ManagedTopologyConsistent: {status: "False", reason: ClusterClassNotFound, message: fleet/gone}}}
    - name: no worker class
      set: {"spec.topology.workers.machineDeployments[0].class": tpu}
      expect: {conditions: {ManagedTopologyConsistent: {status: "False", reason: WorkerClassNotFound, message: tpu}}}
    - name: no provider
      unserved: [KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io]
      expect: {conditions: {ManagedTopologyConsistent: {reason: ProviderNotInstalled, message: "templates: KubeadmConfigTemplate join."}}}
    - name: no template
      state:
        - &class
          apiVersion: cluster.x-k8s.io/v1beta2
          kind: ClusterClass
          metadata: {name: gpu, namespace: fleet}
          spec:
            infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: MetalClusterTemplate, name: gone}}
      set: *bare
      expect: {conditions: {ManagedTopologyConsistent: {reason: TemplateNotFound, message: MetalClusterTemplate gone}}}
    - name: a template of another group
      state: [{<<: *class, spec: {infrastructure: {templateRef: {apiVersion: example.com/v1, kind: Site, name: x}}}}]
      set: *bare
      expect: {conditions: {ManagedTopologyConsistent: {status: Unknown, reason: TemplateNotChecked, message: Site x}}}
    - name: v1beta1, with templates in the class's namespace
      object: testdata/v1beta1-cluster.yaml
      expect: {conditions: {ManagedTopologyConsistent: {reason: MachineDeploymentsDiffer, message: worker main has 0 MachineDeployments}}}

    - name: other replicas
      set: {"spec.topology.workers.machineDeployments[0].replicas": 8}
      expect: {conditions: {ManagedTopologyConsistent: {status: "False", message: "train-a100-x7 has 4 replicas, not 8"}}}
    - name: a MachineDeployment that the topology has dropped
      set: {"spec.topology.workers.machineDeployments[1]": null}
      expect: {conditions: {ManagedTopologyConsistent: {message: train-services-k2 is not in the topology}}}
    - name: two for one worker
      state: [*extra]
      expect: {conditions: {ManagedTopologyConsistent: {message: worker a100 has 2 MachineDeployments}}}
    - name: those made by hand, for another Cluster or in another namespace do not count
      state:
        - {<<: *extra, metadata: {name: manual, namespace: fleet}}
        - {<<: *extra, spec: {clusterName: other}}
        - {<<: *extra, metadata: {name: extra, namespace: team, labels: *owned}}
      expect: *consistent
    - name: only a deferred worker may lag
      set:
        spec.topology.version: v1.32.0
        spec.topology.workers.machineDeployments[0].metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}
      expect: {conditions: {ManagedTopologyConsistent: {message: "topology: train-services-k2 has v1.31.2, not v1.32.0."}}}
    - name: a hold covers the workers after it
      set:
        spec.topology.version: v1.32.0
        spec.topology.workers.machineDeployments[0].metadata: {annotations: {topology.cluster.x-k8s.io/hold-upgrade-sequence: ""}}
      expect: *consistent
