apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-detection}
spec:
  description: Which generation of Grove the objects in view belong to.
  imports: [grove-configuration as configuration, grove-evidence as evidence, grove-installation as installation]
  inputs:
    - name: definitions
      resource: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
      optional: true
      filter: |
        object.?metadata.?name.orValue('') in
          ['clustertopologybindings.grove.io', 'clustertopologies.grove.io', 'podcliquesets.grove.io']
      projection: generationOfDefinition(object)
    - name: bindings
      resource: {apiVersion: grove.io/v1beta1, kind: ClusterTopologyBinding, scope: Cluster}
      optional: true
      projection: "true"
    - name: clusterTopologies
      resource: {apiVersion: grove.io/v1alpha1, kind: ClusterTopology, scope: Cluster}
      optional: true
      projection: "true"
    - name: constraintFields
      resource: {apiVersion: grove.io/v1beta1, kind: PodCliqueSet, scope: Namespaced}
      projection: |
        cel.bind(template, mapAt(mapAt(object, 'spec'), 'template'),
          ([template] + listAt(template, 'podCliqueScalingGroups') + listAt(template, 'cliques'))
            .map(owner, mapAt(owner, 'topologyConstraint').keys()).flatten().distinct())
  functions:
    # Detection runs before shapes are checked, and a malformed set must get its finding, not stop the run.
    - name: mapAt
      parameters: [parent, key]
      expression: evidence.mapAt(parent, key)
    - name: listAt
      parameters: [parent, key]
      expression: evidence.listAt(parent, key)
    - name: generationOfDefinition
      parameters: [crd]
      expression: math.greatest(installation.generationOf(crd), 1)
    - name: someSetWrites
      parameters: [field]
      expression: inputs.constraintFields.list().exists(fields, field in fields)
  variables:
    - name: detectedGeneration
      description: |
        Generation 2 was in no release, so it takes something that no other has. A kind that may not be listed is
        at least installed.
      expression: |
        installation.generation >= 3 ? installation.generation
          : size(inputs.definitions.list()) > 0 ? inputs.definitions.list().max()
          : inputs.bindings.forbidden() ? (evidence.anySetIsBeta || configuration.isBeta ? 4 : 3)
          : inputs.clusterTopologies.forbidden() && !inputs.bindings.served() ? 1
          : evidence.anySetIsBeta || true in evidence.inputs.bindings.list() || configuration.isBeta ? 4
          : size(inputs.bindings.list()) > 0 || someSetWrites('pack') ? 3
          : size(inputs.clusterTopologies.list()) > 0
            ? (someSetWrites('topologyName') || true in evidence.inputs.clusterTopologies.list() ? 2 : 1)
          : configuration.listsLevels && someSetWrites('packDomain') && !someSetWrites('topologyName') ? 1
          : 3
