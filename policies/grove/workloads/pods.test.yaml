apiVersion: topoguard.io/v1
kind: Test
metadata: {name: pods}
spec:
  bundles: [grove@3]
  object: ../fixtures/set.yaml
  cases:
    - name: an empty scheduler is the default one
      set: &unset {"spec.template.cliques[1].spec.podSpec.schedulerName": null}
      expect: {findings: [{rule: one-scheduler-per-set, message: default-scheduler}]}
    - name: which may be KAI
      params: {scheduler.default: kai-scheduler}
      set: *unset
      expect: {findings: []}
    - name: a scheduler that is not enabled
      params: {scheduler.profiles: []}
      expect: {findings: [scheduler-enabled]}
    - name: one name in two containers
      set:
        "spec.template.cliques[0].spec.podSpec.containers[0].env": [{name: RANK}]
        "spec.template.cliques[0].spec.podSpec.initContainers": [{name: setup, env: [{name: RANK}]}]
      expect: {findings: []}
    - name: a repeated name and a malformed one in an init container
      set:
        "spec.template.cliques[0].spec.podSpec.initContainers":
          - {name: setup, env: [{name: A}, {name: A}, {name: 1ST}]}
      expect: {findings: [{rule: env-names-valid, message: "'1ST', 'A'"}]}
    - name: placement by hand in a new set
      set: &placed
        "spec.template.cliques[0].spec.podSpec.nodeName": gpu-1
        "spec.template.cliques[0].spec.podSpec.topologySpreadConstraints": [{maxSkew: 1}]
      expect: {findings: [no-node-name, no-spread-constraints]}
    - name: and in an update
      set: *placed
      setOld: {}
      expect: {findings: []}
    - name: a name may start with one dot, but not be one or start with two
      set: {"spec.template.cliques[0].spec.podSpec.containers[0].env": [{name: .a}, {name: .}, {name: ..a}]}
      expect: {findings: [{rule: env-names-valid, message: "variable: '.', '..a'"}]}
    - name: an empty list of spread constraints
      set: {"spec.template.cliques[0].spec.podSpec.topologySpreadConstraints": []}
      expect: {findings: [no-spread-constraints]}
    - name: keys that come twice
      set:
        spec.template.cliques[0].spec.podSpec.volumes: [{name: cache}, {name: cache}]
        spec.template.cliques[0].spec.podSpec.containers:
          - {name: main, ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}, {containerPort: 80, protocol: TCP}]}
          - {name: main, volumeMounts: [{mountPath: /a}, {mountPath: /a}]}
      expect:
        findings:
          - {rule: pod-keys-unique, fieldPath: "spec.template.cliques[0].spec.podSpec.volumes[1]"}
          - {rule: pod-keys-unique, fieldPath: "spec.template.cliques[0].spec.podSpec.containers[1]"}
          - {rule: pod-keys-unique, fieldPath: "spec.template.cliques[0].spec.podSpec.containers[0].ports[2]", message: 80/TCP}
          - {rule: pod-keys-unique, fieldPath: "spec.template.cliques[0].spec.podSpec.containers[1].volumeMounts[1]"}
    - name: null entries
      set:
        spec.template.cliques[0].spec.podSpec.tolerations: [null]
        spec.template.cliques[0].spec.podSpec.volumes: [null, {name: cache}]
        spec.template.cliques[0].spec.podSpec.containers: [{name: main, args: [null], ports: [null], volumeMounts: [null]}, null]
      expect: {findings: []}
    - name: values of the wrong type
      set:
        spec.template.cliques[0].spec.podSpec.containers:
          - name: main
            image: 1.5
            env: [{name: A, value: 1}]
            ports: [{containerPort: "80"}, {containerPort: 2147483648}]
            resources: {limits: {memory: 16GB, cpu: 500m}}
      expect:
        findings:
          - {rule: field-type, message: image must be a string}
          - {rule: field-type, message: value must be a string, hint: put it in quotes}
          - {rule: field-type, hint: without quotes}
          - {rule: field-type, hint: beyond 32 bits}
          - {rule: field-type, message: 'memory must be a quantity, not "16GB"'}
