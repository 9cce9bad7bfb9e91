apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-startup}
spec:
  description: The order in which cliques start, how they are updated, and the delay before a gang is ended.
  imports: [grove-sets as workload, lists as lists]
  match: {resources: [workload.podCliqueSet]}
  variables:
    - name: startupTypes
      expression: "['AnyOrder', 'InOrder', 'Explicit'].map(order, 'CliqueStartupType' + order)"
    - name: explicit
      expression: object.spec.template.?cliqueStartupType.orValue('') == 'CliqueStartupTypeExplicit'
    - name: startsAfter
      expression: |
        workload.cliques.groupBy(clique, clique.name)
          .transformMap(name, found, found[0].written.spec.?startsAfter.orValue([]))
    - name: cycle
      expression: graph.cycle(variables.startsAfter)
  rules:
    - id: startup-type-known
      description: cliqueStartupType is one of the three that Grove has.
      when: has(object.spec.template.cliqueStartupType)
      expression: object.spec.template.cliqueStartupType in variables.startupTypes
      message: "'${object.spec.template.cliqueStartupType}' is not a startup type"
      fieldPath: spec.template.cliqueStartupType
      hint: use one of ${variables.startupTypes}

    - id: starts-after-other-cliques
      description: With explicit startup, startsAfter names existing cliques, each once.
      when: variables.explicit
      forEach: |
        entry in workload.cliques.map(clique, cel.bind(names, clique.written.spec.?startsAfter.orValue([]),
          names.transformList(i, name, {'clique': clique, 'name': name, 'i': i, 'again': names.indexOf(name) < i})
        )).flatten()
      expression: entry.name in variables.startsAfter && !entry.again
      message: "${entry.clique.label} starts after '${entry.name}'${entry.again ? ' twice' : ', which is not a clique'}"
      fieldPath: ${entry.clique.path}.spec.startsAfter[${entry.i}]
      hint: name each at most once; the cliques are ${lists.aFewOf(workload.cliqueNames)}

    - id: starts-after-no-cycle
      description: With explicit startup, no clique waits for itself, however indirectly.
      when: variables.explicit
      expression: size(variables.cycle) == 0
      message: "these cliques wait for each other: ${(variables.cycle + [variables.cycle[0]]).join(' -> ')}"
      fieldPath: spec.template.cliques[${workload.cliqueNames.indexOf(variables.cycle[0])}].spec.startsAfter
      hint: remove one of these dependencies

    - id: update-strategy-known
      description: updateStrategy.type is RollingRecreate, which is the default, or OnDelete.
      expression: object.spec.?updateStrategy.?type.orValue('') in ['', 'RollingRecreate', 'OnDelete']
      message: "'${object.spec.updateStrategy.type}' is not an update strategy"
      fieldPath: spec.updateStrategy.type
      hint: use RollingRecreate or OnDelete

    - id: termination-delay-positive
      description: terminationDelay is a duration above zero.
      when: has(object.spec.template.terminationDelay)
      expression: |
        object.spec.template.terminationDelay.matches(r'^\+?((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+$') &&
        object.spec.template.terminationDelay.matches('[1-9]')
      message: "'${object.spec.template.terminationDelay}' is not a duration above zero"
      fieldPath: spec.template.terminationDelay
      hint: write one such as 4h or 90s
