apiVersion: topoguard.io/v1
kind: Test
metadata: {name: capi-class}
spec:
  bundles: [cluster-api]
  featureGates: {ClusterManagedTopologies: true}
  state: [testdata/cluster.yaml, testdata/v1beta1-cluster.yaml]
  object: testdata/class.yaml
  cases:
    - {name: a sound class, expect: {allowed: true, findings: []}}
    - {name: Cluster API's own gate is off, params: {clusterAPI.topologyEnabled: false}, expect: {findings: [capi-classes-enabled]}}
    - name: a worker class may repeat across lists, but not within one
      set: {"spec.workers.machineDeployments[1].class": gpu, "spec.workers.machinePools[0].class": gpu}
      expect: {findings: [{rule: capi-worker-class-unique, fieldPath: "spec.workers.machineDeployments[1].class"}]}

    - {name: versions in order, set: {spec.kubernetesVersions: [v1.30.9, v1.31.2, v1.31.10]}, setOld: {}, expect: {findings: []}}
    - {name: a short version, set: {spec.kubernetesVersions: [v1.30.0, v1.31]}, expect: {findings: [capi-class-versions-valid]}}
    - name: versions that skip, repeat and fall
      set: {spec.kubernetesVersions: [v1.29.0, v1.31.2, v1.31.2, v1.31.1]}
      expect:
        findings:
          - {rule: capi-class-versions-ascend, fieldPath: "spec.kubernetesVersions[1]"}
          - {rule: capi-class-versions-ascend, fieldPath: "spec.kubernetesVersions[2]"}
          - {rule: capi-class-versions-ascend, message: v1.31.1 cannot follow v1.31.2}
    - name: dropping a version in use
      set: {spec.kubernetesVersions: [v1.32.0]}
      setOld: {}
      expect: {findings: [{rule: capi-used-version-kept, message: fleet/train uses v1.31.2}]}

    - {name: removing an unused worker class, set: {spec.workers.machinePools: null}, setOld: {}, expect: {findings: []}}
    - name: removing a used one
      set: {"spec.workers.machineDeployments[1]": null}
      setOld: {}
      expect: {findings: [{rule: capi-used-worker-class-kept, message: "'elastic' is used by Cluster fleet/train"}]}

    - name: names, API versions and bootstrap kinds may change
      set:
        spec.infrastructure.templateRef.name: other
        spec.controlPlane.templateRef.apiVersion: controlplane.cluster.x-k8s.io/v1
        spec.workers.machineDeployments[0].bootstrap.templateRef.kind: TalosConfigTemplate
      setOld: {}
      expect: {findings: []}
    - name: groups and other kinds may not
      set:
        spec.infrastructure.templateRef.kind: CloudClusterTemplate
        spec.controlPlane.templateRef.apiVersion: example.com/v1beta2
      setOld: {}
      expect:
        findings:
          - {rule: capi-template-kinds-kept, fieldPath: spec.infrastructure.templateRef}
          - {rule: capi-template-kinds-kept, fieldPath: spec.controlPlane.templateRef}
    - name: nor in v1beta1
      object: testdata/v1beta1-class.yaml
      set: {"spec.workers.machineDeployments[0].template.infrastructure.ref.kind": CloudMachineTemplate}
      setOld: {}
      expect:
        findings: [{rule: capi-template-kinds-kept, fieldPath: "spec.workers.machineDeployments[0].template.infrastructure.ref"}]

    - name: deleting a class that another namespace uses
      operation: DELETE
      object: testdata/v1beta1-class.yaml
      expect: {allowed: false, findings: [{rule: capi-class-unused, message: team/legacy}]}
    - name: deleting its unused namesake, even with Cluster API's gate off
      operation: DELETE
      params: {clusterAPI.topologyEnabled: false}
      set: {metadata.namespace: team}
      expect: {findings: []}

    - name: the control plane's machines cannot go
      set: {spec.controlPlane.machineInfrastructure: null}
      setOld: {}
      expect: {findings: [{rule: capi-template-kinds-kept, message: to none}]}
    - name: nor come
      setOld: {spec.controlPlane.machineInfrastructure: null}
      expect: {findings: [{rule: capi-template-kinds-kept, fieldPath: spec.controlPlane.machineInfrastructure}]}
    - name: kinds that are no templates
      set: {spec.infrastructure.templateRef.kind: MetalCluster, "spec.workers.machinePools[0].bootstrap.templateRef.kind": Template}
      expect:
        findings:
          - {rule: capi-template-kind-valid, fieldPath: spec.infrastructure.templateRef.kind}
          - {rule: capi-template-kind-valid, fieldPath: "spec.workers.machinePools[0].bootstrap.templateRef.kind"}
    - name: autoscaling a class whose replicas a Cluster sets
      set: {"spec.workers.machineDeployments[0].metadata.annotations": {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"}}
      setOld: {}
      expect: {findings: [{rule: capi-autoscaler-not-imposed, message: set by Cluster fleet/train}]}
    - name: variables that are reserved, dotted or repeated
      set:
        spec.variables:
          - &text {name: builtin, schema: {openAPIV3Schema: {type: string}}}
          - {<<: *text, name: a.b}
          - {<<: *text, name: c}
          - {<<: *text, name: c}
      expect:
        findings:
          - {rule: capi-definition-name-valid, message: it is reserved}
          - {rule: capi-definition-name-valid, fieldPath: "spec.variables[1].name"}
          - {rule: capi-definition-unique, fieldPath: "spec.variables[3].name"}
    - name: defaults that do not fit, and a rule that does not compile
      set:
        spec.variables[0].schema.openAPIV3Schema.default: west
        spec.variables[1].schema.openAPIV3Schema.x-kubernetes-validations: [{rule: "self >"}]
        spec.variables[2].schema.openAPIV3Schema.properties.mtu.default: 100
      expect:
        findings:
          - {rule: capi-definition-valid, message: "default: 'west' is not one of"}
          - {rule: capi-definition-valid, message: "'image'"}
          - {rule: capi-definition-valid, message: "properties.mtu.default: 100 is less"}
