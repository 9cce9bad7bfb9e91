apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-topologies}
spec:
  description: The topologies that exist, and the one that a set uses.
  imports:
    - grove-capabilities as grove
    - grove-constraints as constraints
    - grove-generation as generation
    - grove-levels as levelForms
  exports: [grove-generation, grove-constraints, grove-levels]
  inputs:
    - name: topologies
      resource: generation.topology
      filter: levelForms.holdsLevels(object, 'spec')
      projection: generation.broadestFirst(object.spec.levels)
    - {name: names, resource: generation.topology, projection: object.metadata.name}
  functions:
    - name: levelsOf
      description: A topology's levels, broadest first, if it exists.
      parameters: [name]
      expression: generation.configuredLevels(name).or(inputs.topologies.get(name))
    # Conditions ask through these two, so an edit re-evaluates only the sets whose own levels it touches.
    - name: topologyExists
      cached: true
      parameters: [name]
      expression: levelsOf(name).hasValue()
    - name: keyOf
      description: The node label of a level, or '' if there is no such level.
      cached: true
      parameters: [name, domain]
      expression: levelsOf(name).orValue([]).map(level, level.domain == domain, level.key)[?0].orValue('')
    - name: isNarrower
      description: Whether both are among the domains, and the first comes after the second.
      parameters: [domains, first, second]
      expression: second in domains && domains.indexOf(first) > domains.indexOf(second)
    - name: ranksOf
      description: >-
        From 0 for the broadest. Only these levels are read, so an edit of others does not have the set audited again.
      cached: true
      parameters: [name, domains]
      expression: |
        levelsOf(name).orValue([]).map(level, level.domain in domains, level.domain).distinct()
          .transformMapEntry(rank, domain, {domain: rank})
    - name: liesWithin
      description: Whether the first is narrower, of two domains that the set uses.
      parameters: [first, second]
      expression: second in variables.ranks && variables.ranks[?first].orValue(-1) > variables.ranks[second]
    - name: namesDomain
      description: In grove@2 the set may hold just the name, for the constraints below it.
      parameters: [constraint]
      expression: |
        cel.bind(written, constraint.written,
          grove.hasPack && has(written.pack)
            ? (has(written.pack.required) || has(written.pack.preferred)) &&
              written.?packDomain.orValue('-') != '' && written.pack.?required.orValue('-') != '' &&
              written.pack.?preferred.orValue('-') != ''
          : has(written.packDomain) ? written.packDomain != '' && constraint.required != ''
          : grove.takesNameAlone && constraint.label == 'the set' && constraint.ownName != '' &&
            size(constraints.constraints) > 1)
    - name: usesOf
      parameters: [mode]
      expression: "constraints.constraints.map(c, c[mode] != '', {'name': c[mode], 'mode': mode, 'constraint': c})"
    - name: domainPath
      description: Where a use of a domain is written.
      parameters: [use]
      expression: |
        use.constraint.path + (use.constraint.written.?pack[?use.mode].hasValue() ? '.pack.' + use.mode : '.packDomain')
  variables:
    - name: requiredDomains
      description: Before grove@3, the API server prunes pack.
      expression: "usesOf(grove.hasPack ? 'required' : 'packDomain')"
    - name: domains
      description: Each use of a domain.
      expression: "variables.requiredDomains + (grove.hasPack ? usesOf('preferred') : [])"
    - name: nestings
      description: Each domain beside a parent's. Required is compared with required, and preferred with preferred.
      expression: |
        variables.domains.map(use, use.constraint.parents.map(parent, parent[use.mode] != '',
          {'inner': use, 'outer': parent[use.mode], 'parent': parent.label})).flatten()
    - name: topologyName
      description: The first that the set writes, or ''. grove@1 has only one topology.
      expression: "grove.namesTopologies ? constraints.writtenNames[?0].orValue('') : params.topology.name"
    - name: namesOneTopology
      expression: |
        !grove.namesTopologies || size(constraints.unnamed) == 0 && size(constraints.writtenNames) == 1
    - name: levelNames
      expression: levelsOf(variables.topologyName).orValue([]).map(level, level.domain)
    - name: keys
      description: The node label of each domain that the set uses.
      expression: |
        variables.domains.groupBy(use, use.name).transformMap(domain, uses, keyOf(variables.topologyName, domain))
    - name: missingDomains
      expression: variables.keys.filter(domain, variables.keys[domain] == '')
    - name: ranks
      expression: ranksOf(variables.topologyName, variables.keys.keys())
    - name: topologyNames
      description: Those that a set can name.
      expression: inputs.names.list().filter(name, topologyExists(name))
    - name: repairing
      description: >-
        From grove@3, Grove takes every update of an unrepaired set for a repair; grove@2 only one that adds a name.
      expression: |
        grove.namesTopologies && constraints.needsRepair && (!grove.keepsUnnamedSets ||
          size(constraints.constraints.filter(c, c.ownName != '')) >
          size(constraints.oldConstraints.filter(c, c.ownName != '')))
    - name: topologyFound
      expression: params.topology.enabled && variables.namesOneTopology && topologyExists(variables.topologyName)
    - name: domainsFound
      expression: variables.topologyFound && size(variables.missingDomains) == 0
