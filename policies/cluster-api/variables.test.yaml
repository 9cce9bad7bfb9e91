apiVersion: topoguard.io/v1
kind: Test
metadata: {name: capi-variables}
spec:
  bundles: [cluster-api]
  featureGates: {ClusterManagedTopologies: true}
  state: [testdata/class.yaml]
  object: testdata/cluster.yaml
  fixtures:
    - &stored {apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: gpu, namespace: fleet, generation: 2}}
    - &noWorkers {spec.topology.workers: null}
    - &unchecked
      allowed: true
      findings: [capi-class-reconciled]
      skipped: [capi-variable-required, capi-variable-defined, capi-variable-unique, capi-variable-valid]
  cases:
    - name: a required variable may be left out only if it has a default
      set: {spec.topology.variables: null}
      expect: {findings: [{rule: capi-variable-required, message: "'region'"}]}
    - name: an undefined variable
      set: {"spec.topology.variables[1]": {name: zone, value: a}}
      expect: {findings: [{rule: capi-variable-defined, fieldPath: "spec.topology.variables[1].name"}]}
    - name: a repeated variable
      set: {"spec.topology.variables[1]": {name: region, value: south}}
      expect: {findings: [{rule: capi-variable-unique, fieldPath: "spec.topology.variables[1].name"}]}
    - name: defaults are filled in before a value is checked
      set: {"spec.topology.variables[1]": {name: fabric, value: {rdma: true}}}
      expect: {findings: []}
    - name: a value that does not fit
      set: {"spec.topology.variables[1]": {name: fabric, value: {mtu: 100}}}
      expect: {findings: [{rule: capi-variable-valid, message: "mtu: 100 is less than", fieldPath: "spec.topology.variables[1].value"}]}
    - name: overrides are checked, but need not repeat what is required
      set:
        spec.topology.controlPlane.variables.overrides: [{name: zone, value: a}]
        spec.topology.workers.machineDeployments[0].variables.overrides: [{name: region, value: east}]
        spec.topology.workers.machineDeployments[1].variables.overrides: [{name: image, value: x}]
      expect:
        findings:
          - {rule: capi-variable-defined, fieldPath: "spec.topology.controlPlane.variables.overrides[0].name"}
          - {rule: capi-variable-valid, fieldPath: "spec.topology.workers.machineDeployments[0].variables.overrides[0].value"}

    - name: definitions come from the status
      state:
        - <<: *stored
          status:
            observedGeneration: 2
            variables: [{name: region, definitions: [{from: extension, required: true, schema: {openAPIV3Schema: {type: integer}}}]}]
      set: *noWorkers
      expect: {findings: [capi-variable-valid]}
    - {name: a stored class with no status yet, state: [*stored], set: *noWorkers, expect: *unchecked}
    - {name: a stale status, state: [{<<: *stored, status: {observedGeneration: 1}}], set: *noWorkers, expect: *unchecked}
    - name: variables that are not ready
      state: [{<<: *stored, status: {observedGeneration: 2, conditions: [{type: VariablesReady, status: "False"}]}}]
      set: *noWorkers
      expect: *unchecked
    - name: a class in a file, to which an extension adds variables
      state:
        - <<: *stored
          metadata: {name: gpu, namespace: fleet}
          spec: {patches: [{name: more, external: {discoverVariablesExtension: discover}}]}
      set: *noWorkers
      expect: *unchecked

    - name: formats and rules
      state:
        - &ruled
          <<: *stored
          metadata: {name: gpu, namespace: fleet}
          spec:
            variables:
              - {name: range, schema: {openAPIV3Schema: {type: string, format: cidr}}}
              - name: region
                schema:
                  openAPIV3Schema:
                    type: string
                    x-kubernetes-validations:
                      - {rule: self.endsWith('th'), message: is no compass point}
                      - {rule: self == oldSelf, message: cannot move}
      set: {<<: *noWorkers, spec.topology.variables: [{name: range, value: 10.0.0.0/33}, {name: region, value: up}]}
      expect:
        findings:
          - {rule: capi-variable-valid, message: not of the format cidr}
          - {rule: capi-variable-valid, message: is no compass point}
    - name: a rule compares with the stored value, wherever that was in the list
      state: [*ruled]
      set: {<<: *noWorkers, spec.topology.variables: [{name: range, value: 10.0.0.0/8}, {name: region, value: south}]}
      setOld: {}
      expect: {findings: [{rule: capi-variable-valid, message: cannot move}]}
    - name: a value that stays is held to a later rule too
      state: [*ruled]
      set: &stays {<<: *noWorkers, spec.topology.variables: [{name: region, value: up}]}
      setOld: *stays
      expect: {findings: [{rule: capi-variable-valid, message: is no compass point}]}
    - name: a template's variable as a value
      set: {"spec.topology.variables[0].value": "${REGION}"}
      expect: {findings: [{rule: capi-variable-valid, hint: unrendered clusterctl template}]}
