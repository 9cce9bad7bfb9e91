apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-detection}
spec:
  description: |
    Which version of Grove's API the objects belong to. It runs before shapes are checked, and a malformed object
    must get its finding and not stop the run, so it takes any object.
  imports:
    - grove-configuration as configuration
    - grove-installation as installation
    - grove-operator as operator
    - lists as lists
  inputs:
    - name: definitions
      resource: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
      optional: true
      filter: |
        object.?metadata.?name.orValue('') in
          ['clustertopologybindings.grove.io', 'clustertopologies.grove.io', 'podcliquesets.grove.io']
      projection: generationOfDefinition(object)
    - name: bindings
      description: Whether each is of a version after grove@3.
      resource: {apiVersion: grove.io/v1beta1, kind: ClusterTopologyBinding, scope: Cluster}
      optional: true
      projection: isBeta(object)
    - name: clusterTopologies
      description: Whether each has what those of grove@1 cannot.
      resource: {apiVersion: grove.io/v1alpha1, kind: ClusterTopology, scope: Cluster}
      optional: true
      projection: |
        cel.bind(spec, lists.mapAt(object, 'spec'),
          'schedulerReferences' in spec || 'schedulerTopologyReferences' in spec ||
          lists.listAt(spec, 'levels').exists(level, !(level.?domain.orValue('host') in operator.fixedDomains)))
    - name: betaSets
      description: Whether each has something that came after grove@3.
      resource: {apiVersion: grove.io/v1beta1, kind: PodCliqueSet, scope: Namespaced}
      projection: |
        isBeta(object) || lists.mapAt(lists.mapAt(object, 'spec'), 'updateStrategy').?type.orValue('') == 'Coherent' ||
        placing.mentions(object, ['rollingUpdate', 'kueue']) &&
        membersOf(object).exists(member, has(member.rollingUpdate) ||
          lists.mapAt(lists.mapAt(member, 'spec'), 'podSpec').?schedulerName.orValue('') == 'kueue')
    - name: constraintFields
      resource: {apiVersion: grove.io/v1beta1, kind: PodCliqueSet, scope: Namespaced}
      projection: |
        ([templateOf(object)] + membersOf(object))
          .map(owner, lists.mapAt(owner, 'topologyConstraint').keys()).flatten().distinct()
  functions:
    - name: isBeta
      parameters: [obj]
      expression: "!obj.apiVersion.endsWith('/v1alpha1')"
    - name: templateOf
      parameters: [set]
      expression: lists.mapAt(lists.mapAt(set, 'spec'), 'template')
    - name: membersOf
      parameters: [set]
      expression: lists.listAt(templateOf(set), 'podCliqueScalingGroups') + lists.listAt(templateOf(set), 'cliques')
    - name: generationOfDefinition
      parameters: [crd]
      expression: math.greatest(installation.generationOf(crd), 1)
    - name: someSetWrites
      parameters: [field]
      expression: inputs.constraintFields.list().exists(fields, field in fields)
  variables:
    - name: anySetIsBeta
      expression: true in inputs.betaSets.list()
    - name: detectedGeneration
      description: |
        grove@2 was in no release, so it takes something that no other has. A kind that may not be listed is
        at least installed.
      expression: |
        installation.generation >= 3 ? installation.generation
          : size(inputs.definitions.list()) > 0 ? inputs.definitions.list().max()
          : inputs.bindings.forbidden() ? (variables.anySetIsBeta || configuration.isBeta ? 4 : 3)
          : inputs.clusterTopologies.forbidden() && !inputs.bindings.served() ? 1
          : variables.anySetIsBeta || true in inputs.bindings.list() || configuration.isBeta ? 4
          : size(inputs.bindings.list()) > 0 || someSetWrites('pack') ? 3
          : size(inputs.clusterTopologies.list()) > 0
            ? (someSetWrites('topologyName') || true in inputs.clusterTopologies.list() ? 2 : 1)
          : configuration.listsLevels && someSetWrites('packDomain') && !someSetWrites('topologyName') ? 1
          : 3
