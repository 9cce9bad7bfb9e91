apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-constraints-effective}
spec:
  description: Constraints that are admitted and then do less than they say.
  imports:
    - grove-constraints as constraints
    - grove-generation as generation
    - grove-sets as workload
    - grove-topologies as topology
    - lists as lists
  match: {resources: [workload.podCliqueSet]}
  ratchet: true
  functions:
    - name: constraintLike
      description: The keys that look like a constraint or a part of one, however spelt.
      cached: true
      parameters: [keys]
      expression: |
        keys.filter(key, key != 'topologySpreadConstraints' &&
          (key.matches('(?i)^pack|topo|constr') || strings.closest(key, ['topologyConstraint']).hasValue()))
    - name: unknownFields
      parameters: [constraint, below, fields, known]
      expression: |
        fields.map(key, !(key in known),
          {'key': key, 'label': constraint.label, 'known': known,
            'path': lists.fieldPath(constraint.path + below, key)})
    - name: isOfAnotherVersion
      parameters: [field]
      expression: field.key in ['pack', 'packDomain', 'topologyName'] && field.known == generation.constraintFields
  variables:
    - name: places
      description: Where a constraint ends up by mistake. A place that `takes` one allows the right spelling.
      expression: |
        cel.bind(set, {'label': 'the set', 'path': 'spec'}, [
          {'owner': set, 'below': '', 'fields': object.spec},
          {'owner': set, 'below': '.template', 'fields': object.spec.template, 'takes': true}]) +
        workload.members.map(member, {'owner': member, 'below': '', 'fields': member.written, 'takes': true}) +
        workload.cliques.map(clique, {'owner': clique, 'below': '.spec', 'fields': clique.written.spec}) +
        workload.cliques.map(clique, {'owner': clique, 'below': '.spec.podSpec', 'fields': clique.pod})
    - name: suspects
      description: The keys in those places, without the right spelling where it belongs.
      expression: |
        constraintLike((object.spec.keys() +
          (object.spec.template.keys() + workload.members.map(member, member.written.keys()).flatten())
            .distinct().filter(key, key != 'topologyConstraint') +
          workload.cliques.map(clique, clique.written.spec.keys() + clique.pod.keys()).flatten()).distinct())
    - name: strays
      expression: |
        variables.suspects.map(key,
          variables.places.map(place, key in place.fields && !(has(place.takes) && key == 'topologyConstraint'),
            {'key': key, 'owner': place.owner, 'path': lists.fieldPath(place.owner.path + place.below, key)})).flatten()
    - name: setDomain
      description: The domain that the set itself requires, or ''.
      expression: topology.requiredDomains.map(use, use.constraint.label == 'the set', use.name)[?0].orValue('')
  rules:
    - id: constraint-in-place
      description: A misspelt or misplaced topologyConstraint is pruned by the API server, and the set runs without it.
      forEach: stray in variables.strays
      message: ${stray.key} has no meaning at this place in ${stray.owner.label}, and would be dropped
      fieldPath: ${stray.path}
      hint: >-
        a constraint is spelt topologyConstraint, and goes
        ${has(stray.owner.name) ? 'beside the name of ' + stray.owner.label : 'in spec.template'}

    - id: constraint-fields-known
      description: A field that the Grove API version's constraints do not have is pruned by the API server.
      forEach: |
        field in constraints.constraints.map(c, unknownFields(c, '', c.written, generation.constraintFields) +
          (has(c.written.pack) ? unknownFields(c, '.pack', c.written.pack, ['required', 'preferred']) : [])).flatten()
      message: >-
        the constraint on ${field.label} has no field '${field.key}'${!isOfAnotherVersion(field) ? ''
        : generation.generation >= 4 ? ' in ' + object.apiVersion : ' in this version of Grove'}, so it would be dropped
      fieldPath: ${field.path}
      hint: >-
        ${!isOfAnotherVersion(field) || field.key == 'topologyName' ? lists.didYouMean(field.key, field.known)
        : field.key == 'pack' ? 'write packDomain; ' : 'write pack.required; '}the fields here are ${field.known}

    - id: scheduler-enforces-constraints
      description: Under a scheduler that is not topology-aware, constraints do nothing, yet the set reads healthy.
      severity: warning
      when: constraints.constrained && size(workload.cliques) > 0
      expression: workload.scheduler in params.scheduler.topologyAware
      message: the set has topology constraints, but ${workload.scheduler} does not enforce them
      fieldPath: spec.template.cliques[0].spec.podSpec.schedulerName
      hint: set every clique's schedulerName to ${params.scheduler.topologyAware}

    - id: scaled-replicas-kept-together
      description: A group's replicas beyond minAvailable are gangs of their own, outside the set's constraint.
      severity: warning
      when: variables.setDomain != ''
      forEach: group in workload.groups
      expression: |
        math.greatest(group.replicas, group.written.?scaleConfig.?maxReplicas.orValue(0)) <= group.minAvailable
      message: >-
        replicas of ${group.label} beyond its minAvailable of ${group.minAvailable}
        are not kept in the set's ${variables.setDomain}
      fieldPath: "${group.path}.${group.replicas > group.minAvailable ? 'replicas' : 'scaleConfig.maxReplicas'}"
      hint: if they must stay together, raise minAvailable and scale the set instead of the group
