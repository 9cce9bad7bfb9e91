apiVersion: topoguard.io/v1
kind: Test
metadata: {name: capi-cluster}
spec:
  bundles: [cluster-api]
  featureGates: {ClusterManagedTopologies: true}
  state: [testdata/class.yaml, testdata/v1beta1-class.yaml]
  object: testdata/cluster.yaml
  fixtures:
    - &class {apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: gpu, namespace: fleet}}
    - &noWorkers {spec.topology.workers: null, spec.topology.variables: null}
  cases:
    - {name: a sound Cluster, expect: {allowed: true, findings: []}}
    - {name: it stays sound, operation: AUDIT, expect: {findings: []}}
    - {name: no topology, params: {clusterAPI.topologyEnabled: false}, set: {spec: null}, expect: {findings: []}}
    - name: Cluster API's own gate is off
      params: {clusterAPI.topologyEnabled: false}
      expect: {allowed: false, findings: [capi-topology-enabled]}
    - name: a field of the wrong type
      set: {spec.topology.version: 1.31}
      expect: {findings: [{rule: field-type, fieldPath: spec.topology.version}]}

    - name: no class name
      set: {spec.topology.classRef.name: ""}
      expect: {findings: [{rule: capi-class-named, fieldPath: spec.topology.classRef.name}]}
    - name: a missing class only warns on create
      set: {spec.topology.classRef.namespace: other}
      expect: {allowed: true, findings: [{rule: capi-class-awaited, message: other/gpu}]}
    - name: a missing class denies an update
      set: {spec.topology.classRef.name: gone}
      setOld: {spec.topology.classRef.name: gone}
      expect: {allowed: false, findings: [capi-class-exists]}

    - name: each list has its own worker classes, and its own names
      set:
        spec.topology.workers.machineDeployments[1].class: spot
        spec.topology.workers.machinePools: [{name: a100, class: spot}, {name: b, class: gpu}]
      expect:
        findings:
          - {rule: capi-worker-class-defined, fieldPath: "spec.topology.workers.machineDeployments[1].class", hint: "gpu, elastic"}
          - {rule: capi-worker-class-defined, fieldPath: "spec.topology.workers.machinePools[1].class"}
    - name: a repeated worker name
      set: {"spec.topology.workers.machineDeployments[1].name": a100}
      expect: {findings: [{rule: capi-worker-name-unique, fieldPath: "spec.topology.workers.machineDeployments[1].name"}]}
    - name: empty and overlong worker names
      set:
        spec.topology.workers.machineDeployments[0].name: ""
        spec.topology.workers.machineDeployments[1].name: a123456789b123456789c123456789d123456789e123456789f123456789g123
      expect: {findings: [capi-worker-name-valid, capi-worker-name-valid]}
    - name: replicas with an autoscaled entry or class
      set:
        spec.topology.workers.machineDeployments[0].metadata:
          annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"}
        spec.topology.workers.machineDeployments[1].replicas: 0
      expect: {findings: [capi-replicas-or-autoscaler, capi-replicas-or-autoscaler]}

    - {name: a version without its patch, set: {spec.topology.version: v1.31}, expect: {findings: [capi-version-valid]}}
    - name: a missing v is added
      state: [&offering {<<: *class, spec: {kubernetesVersions: [v1.31.0+fips, v1.32.0]}}]
      set: {<<: *noWorkers, spec.topology.version: 1.31.0+fips}
      expect: {findings: []}
    - name: a version that the class does not list
      state: [*offering]
      set: *noWorkers
      expect: {findings: [{rule: capi-version-offered, hint: "v1.31.0+fips, v1.32.0"}]}

    - {name: v1beta1, object: testdata/v1beta1-cluster.yaml, expect: {findings: []}}
    - name: v1beta1 has its own path to the class
      object: testdata/v1beta1-cluster.yaml
      set: {spec.topology.classNamespace: null}
      expect: {findings: [{rule: capi-class-awaited, message: team/classic, fieldPath: spec.topology.class}]}
    - name: v1beta1 keeps a worker class's annotations under template
      object: testdata/v1beta1-cluster.yaml
      set: {"spec.topology.workers.machineDeployments[0].replicas": 2}
      expect: {findings: [capi-replicas-or-autoscaler]}

    - {name: the longest name, set: {metadata.name: a123456789b123456789c123456789d123456789e123456789f123456789g12}, expect: {findings: []}}
    - name: a longer one, even with no topology
      set: {metadata.name: a123456789b123456789c123456789d123456789e123456789f123456789g123, spec: null}
      expect: {findings: [{rule: capi-cluster-name-valid, message: has 64 characters}]}
    - {name: two upgrades at once, set: {metadata.annotations: {topology.cluster.x-k8s.io/upgrade-concurrency: "2"}}, expect: {findings: []}}
    - name: none at once
      set: {metadata.annotations: {topology.cluster.x-k8s.io/upgrade-concurrency: "0"}}
      expect: {findings: [capi-upgrade-concurrency-valid]}
    - name: half of them at once
      set: {metadata.annotations: {topology.cluster.x-k8s.io/upgrade-concurrency: 50%}}
      expect: {findings: [capi-upgrade-concurrency-valid]}
    - name: a template's variable in a name
      set: {metadata.name: "${CLUSTER_NAME}"}
      expect: {findings: [{rule: capi-template-rendered, fieldPath: metadata.name}]}
    - name: and in a number
      set: {"spec.topology.workers.machineDeployments[0].replicas": "${WORKERS:=1}"}
      expect: {findings: [{rule: field-type, hint: unrendered clusterctl template}]}
