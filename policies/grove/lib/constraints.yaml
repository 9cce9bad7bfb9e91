apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-constraints}
spec:
  description: A set's topology constraints in one form, whichever Grove API version wrote them.
  imports: [grove-release as release, grove-sets as workload]
  exports: [grove-sets]
  functions:
    - name: requiredBy
      description: It is pack.required or, in v1alpha1, packDomain.
      parameters: [owner, written]
      expression: |
        written.?pack.?required.orValue(
          owner.?apiVersion.orValue('grove.io/v1alpha1') == 'grove.io/v1alpha1' ? written.?packDomain.orValue('') : '')
    - name: constraintOn
      description: |
        `parents` are the constraints above it, the nearest first. `ownName` is its topologyName as written, and
        `topology` that or the inherited one. What is unset is ''.
      parameters: [owner, parents]
      expression: |
        cel.bind(written, owner.written.topologyConstraint,
        cel.bind(name, written.?topologyName.orValue(''), {
          'label': owner.label, 'path': owner.path + '.topologyConstraint',
          'owner': owner, 'written': written, 'parents': parents,
          'ownName': name,
          'topology': name != '' || size(parents) == 0 ? name : parents[0].topology,
          'packDomain': written.?packDomain.orValue(''),
          'required': requiredBy(owner, written),
          'preferred': written.?pack.?preferred.orValue(''),
        }))
    - name: constraintsOnSet
      description: A list of one, or of none.
      parameters: [template, apiVersion]
      expression: |
        !has(template.topologyConstraint) ? [] : [constraintOn(
          {'label': 'the set', 'path': 'spec.template', 'written': template, ?'apiVersion': apiVersion}, [])]
    - name: listingsUnder
      description: By clique name, a pair of that name and the constraint of each group that lists it.
      parameters: [onGroups]
      expression: |
        onGroups.map(above, above.owner.cliqueNames.distinct().map(name, [name, above]))
          .flatten().groupBy(pair, pair[0])
    - name: constraintsOnCliques
      parameters: [cliques, listings, onSet]
      expression: |
        cliques.map(clique, has(clique.written.topologyConstraint),
          constraintOn(clique, listings[?clique.name].orValue([]).map(pair, pair[1]) + onSet))
    - name: constraintsIn
      description: The set's, then the groups', then the cliques'.
      parameters: [template, groups, cliques]
      expression: |
        cel.bind(onSet, constraintsOnSet(template, cliques[?0].?apiVersion),
        cel.bind(onGroups, groups.map(group, has(group.written.topologyConstraint), constraintOn(group, onSet)),
          onSet + onGroups + constraintsOnCliques(cliques, listingsUnder(onGroups), onSet)))
    - name: nameFix
      description: Gives these constraints the topology that the set already names, or else topology.name.
      parameters: [constraints]
      expression: |
        cel.bind(names, (variables.constraints + variables.oldConstraints).map(c, c.ownName != '', c.ownName),
          constraints.map(c, {'set': c.path + '.topologyName', 'value': names[?0].orValue(params.topology.name)}))
    - name: packFix
      description: Moves packDomain to pack.required, unless that has to wait until the repair is stored.
      parameters: [constraint]
      expression: |
        variables.needsRepair && !release.convertsPackDomain ||
        !(constraint.required in ['', constraint.packDomain]) ? []
          : [{'move': constraint.path + '.packDomain', 'to': constraint.path + '.pack.required'}]
  variables:
    - name: constraints
      expression: constraintsIn(object.spec.template, workload.groups, workload.cliques)
    - name: oldConstraints
      expression: |
        oldObject == null ? []
          : constraintsIn(oldObject.spec.template, workload.groupsOf(oldObject), workload.cliquesOf(oldObject))
    - name: constrained
      expression: size(variables.constraints) > 0
    - name: unnamed
      description: The constraints that neither have a topologyName nor inherit one.
      expression: variables.constraints.filter(c, c.topology == '')
    - name: writtenNames
      expression: variables.constraints.map(c, c.ownName != '', c.ownName).distinct()
    - name: needsRepair
      description: Whether the stored set dates from before topologyName.
      expression: |
        oldObject != null && oldObject.spec.template.?topologyConstraint.?topologyName.orValue('') == '' &&
        variables.oldConstraints.exists(c, c.topology == '') &&
        variables.oldConstraints.exists(c,
          (release.convertsPackDomain ? c.required : c.packDomain) != '' && c.ownName == '')
