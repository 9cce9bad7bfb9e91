apiVersion: topoguard.io/v1
kind: Test
metadata: {name: startup}
spec:
  bundles: [grove@3]
  object: ../fixtures/set.yaml
  cases:
    - name: a startup type without its prefix
      set: {spec.template.cliqueStartupType: InOrder}
      expect: {findings: [startup-type-known]}
    - name: a chain
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeExplicit
        "spec.template.cliques[0].spec.startsAfter": [leader, worker]
        "spec.template.cliques[2].spec.startsAfter": [leader]
      expect: {findings: []}
    - name: a cycle of three
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeExplicit
        "spec.template.cliques[0].spec.startsAfter": [leader]
        "spec.template.cliques[1].spec.startsAfter": [worker]
        "spec.template.cliques[2].spec.startsAfter": [router]
      expect: {findings: [starts-after-no-cycle]}
    - name: a clique that waits for itself
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeExplicit
        "spec.template.cliques[0].spec.startsAfter": [router]
      expect: {findings: [{rule: starts-after-no-cycle, message: router -> router}]}
    - name: startsAfter is not read with another startup type
      set: {"spec.template.cliques[0].spec.startsAfter": [router]}
      expect: {findings: []}
    - name: an unknown clique
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeExplicit
        "spec.template.cliques[0].spec.startsAfter": [cache]
      expect: {findings: [starts-after-other-cliques]}
    - name: a delay
      set: {spec.template.terminationDelay: 1h30m}
      expect: {findings: []}
    - name: no delay
      set: {spec.template.terminationDelay: 0s}
      expect: {findings: [termination-delay-positive]}
    - name: a delay in days
      set: {spec.template.terminationDelay: 1d}
      expect: {findings: [termination-delay-positive]}
    - name: a clique that is named twice
      set:
        spec.template.cliqueStartupType: CliqueStartupTypeExplicit
        "spec.template.cliques[0].spec.startsAfter": [leader, leader]
      expect:
        findings:
          - rule: starts-after-other-cliques
            message: twice
            fieldPath: spec.template.cliques[0].spec.startsAfter[1]
    - name: an update strategy of another kind
      set: {spec.updateStrategy: {type: RollingUpdate}}
      expect: {findings: [update-strategy-known]}
    - name: an empty one
      set: {spec.updateStrategy.type: ""}
      expect: {findings: [update-strategy-known]}
    - name: Coherent, with nothing to show that Grove has it
      set: {spec.updateStrategy.type: Coherent}
      expect: {findings: [{rule: update-strategy-known, message: before alpha.14}]}
    - name: Coherent, where the definition has it
      state: [../fixtures/alpha-definition.yaml]
      set: {spec.updateStrategy.type: Coherent}
      expect: {findings: []}
    - name: Coherent, where it is stored already
      setOld: {spec.updateStrategy.type: Coherent}
      set: {spec.updateStrategy.type: Coherent}
      expect: {findings: []}
