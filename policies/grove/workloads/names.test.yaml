apiVersion: topoguard.io/v1
kind: Test
metadata: {name: names}
spec:
  bundles: [grove@3]
  object: ../fixtures/set.yaml
  cases:
    - name: an upper-case clique
      set: {"spec.template.cliques[0].name": Router}
      expect: {findings: [{rule: name-is-dns-subdomain, fieldPath: "spec.template.cliques[0].name"}]}
    - name: a generated name
      set: {metadata.name: null, metadata.generateName: llm-}
      expect: {findings: []}
    - name: a malformed label value
      set: {"spec.template.cliques[0].labels": {team: not valid}}
      expect: {findings: [clique-metadata-valid]}
    - name: annotations may hold any text
      set: {"spec.template.cliques[0].annotations": {Example.com/note: any text at all}}
      expect: {findings: []}
    - name: two cliques of one name
      set: {"spec.template.cliques[0].name": leader}
      expect: {findings: [member-name-unique]}
    - name: a clique may be named as a group is
      set: {"spec.template.cliques[0].name": model}
      expect: {findings: []}
    - name: one clique may omit its roleName
      set: {"spec.template.cliques[0].spec.roleName": null}
      expect: {findings: []}
    - name: two may not
      set: {"spec.template.cliques[0].spec.roleName": null, "spec.template.cliques[1].spec.roleName": null}
      expect: {findings: [role-name-unique]}
    - name: 45 characters with the group's name
      set: {metadata.name: a23456789b23456789c23456789d234567}
      expect: {findings: []}
    - name: 46 with it, and so only for the grouped cliques
      set: {metadata.name: a23456789b23456789c23456789d2345678}
      expect: {findings: [name-budget, name-budget]}
    - name: a malformed label and annotation on the set
      set: {metadata.labels.team: not valid, metadata.annotations: {"a b": c}}
      expect:
        findings:
          - {rule: set-metadata-valid, fieldPath: metadata.labels.team}
          - {rule: set-metadata-valid, fieldPath: 'metadata.annotations["a b"]'}
