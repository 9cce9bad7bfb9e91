apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-evidence}
spec:
  description: What in a manifest only one generation of Grove has. It takes any object, however malformed.
  imports: [grove-operator as operator]
  functions:
    - name: mapAt
      parameters: [parent, key]
      expression: "type(parent) == map && key in parent && type(parent[key]) == map ? parent[key] : {}"
    - name: listAt
      parameters: [parent, key]
      expression: "key in parent && type(parent[key]) == list ? parent[key].filter(item, type(item) == map) : []"
    - name: isBeta
      parameters: [obj]
      expression: "!obj.apiVersion.endsWith('/v1alpha1')"
  inputs:
    - name: sets
      description: Whether it has something that came after generation 3.
      resource: {apiVersion: grove.io/v1beta1, kind: PodCliqueSet, scope: Namespaced}
      projection: |
        isBeta(object) || cel.bind(spec, mapAt(object, 'spec'),
          mapAt(spec, 'updateStrategy').?type.orValue('') == 'Coherent' ||
          ['podCliqueScalingGroups', 'cliques'].exists(key, listAt(mapAt(spec, 'template'), key).exists(member,
            has(member.rollingUpdate) || mapAt(mapAt(member, 'spec'), 'podSpec').?schedulerName.orValue('') == 'kueue')))
    - name: bindings
      resource: {apiVersion: grove.io/v1beta1, kind: ClusterTopologyBinding, scope: Cluster}
      projection: isBeta(object)
    - name: clusterTopologies
      description: Whether it has what generation 1's cannot.
      resource: {apiVersion: grove.io/v1alpha1, kind: ClusterTopology, scope: Cluster}
      projection: |
        cel.bind(spec, mapAt(object, 'spec'), has(spec.schedulerReferences) || has(spec.schedulerTopologyReferences) ||
          listAt(spec, 'levels').exists(level, !(level.?domain.orValue('host') in operator.fixedDomains)))
  variables:
    - name: anySetIsBeta
      expression: true in inputs.sets.list()
