apiVersion: topoguard.io/v1
kind: Test
metadata: {name: workload-immutability}
spec:
  bundles: [grove@3]
  object: ../fixtures/set.yaml
  cases:
    - name: writing out the defaults changes nothing
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeAnyOrder
        "spec.template.podCliqueScalingGroups[0].minAvailable": 1
        "spec.template.cliques[0].spec.minAvailable": 1
        "spec.template.cliques[0].spec.replicas": 3
      setOld: {}
      expect: {findings: []}
    - name: scaling a clique moves its default minAvailable
      set: {"spec.template.cliques[0].spec.replicas": 3}
      setOld: {}
      expect: {findings: [{rule: field-immutable, hint: it defaults to replicas}]}
    - name: renaming a clique
      set: {"spec.template.cliques[0].name": gateway}
      setOld: {}
      expect: {findings: [{rule: members-immutable, message: added}, {rule: members-immutable, message: removed}]}
    - name: the order of a group's cliques, and an NVLink group
      set:
        "spec.template.podCliqueScalingGroups[0].cliqueNames": [worker, leader]
        metadata.annotations: {grove.io/mnnvl-group: none}
      setOld: {}
      expect: {findings: [field-immutable, field-immutable]}
    - name: reordering cliques that start in any order
      set: &swapped
        "spec.template.cliques[1].name": worker
        "spec.template.cliques[1].spec.roleName": worker
        "spec.template.cliques[2].name": leader
        "spec.template.cliques[2].spec.roleName": leader
      setOld: {}
      expect: {findings: []}
    - name: reordering cliques that start in order
      set: {<<: *swapped, spec.template.cliqueStartupType: CliqueStartupTypeInOrder}
      setOld: &inOrder {spec.template.cliqueStartupType: CliqueStartupTypeInOrder}
      expect: {findings: [clique-order-immutable]}
    - name: keeping their order
      set: *inOrder
      setOld: *inOrder
      expect: {findings: []}
    - name: what storing adds to a claim template or to sharing is no change
      setOld:
        spec.template.resourceClaimTemplates:
          - name: gpus
            templateSpec:
              metadata: {}
              spec: {devices: {requests: [{name: a, exactly: {tolerations: [{key: k, operator: Equal}], capacity: {requests: {memory: 1Gi}}}}]}}
        spec.template.resourceSharing: [{name: gpus, scope: AllReplicas}]
      set:
        spec.template.resourceClaimTemplates:
          - name: gpus
            templateSpec:
              spec: {devices: {config: [], requests: [{name: a, exactly: {tolerations: [{key: k}], capacity: {requests: {memory: 1024Mi}}}}]}}
        spec.template.resourceSharing: [{name: gpus, scope: AllReplicas, namespace: ""}]
      expect: {findings: []}
