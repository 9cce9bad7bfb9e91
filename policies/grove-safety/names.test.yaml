apiVersion: topoguard.io/v1
kind: Test
metadata: {name: derived-names}
spec:
  bundles: [grove@3, grove-safety]
  object: ../grove/fixtures/set.yaml
  cases:
    - name: a model's name with a dot
      set: {metadata.name: model-2.5}
      expect: {allowed: false, findings: [{rule: set-name-makes-service, message: model-2.5-0}]}
    - name: starting with a digit
      set: {metadata.name: 7b}
      expect: {findings: [set-name-makes-service]}
    - name: a stored one can still be updated
      setOld: {metadata.name: 7b, spec.replicas: 0}
      set: {metadata.name: 7b}
      expect: {allowed: true}
    - name: a clique and a group with a dot
      set: {"spec.template.cliques[0].name": router.v2, "spec.template.podCliqueScalingGroups[0].name": model.v2}
      expect: {findings: [member-name-makes-hostname, member-name-makes-hostname]}
