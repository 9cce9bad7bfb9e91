apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-provider}
spec:
  description: Grove's topologies and sets, in the model that the library `provided` gives to any policy.
  imports:
    - grove-claims as claims
    - grove-generation as generation
    - grove-sets as workload
    - grove-topologies as topology
  functions:
    - name: constraintOf
      description: The fields of a gang that say where it is packed. What the Grove API version prunes is left out.
      parameters: [label, path]
      expression: |
        cel.bind(uses, variables.usesByLabel[?label].orValue([]), {
          'label': label,
          'path': uses[?0].optMap(use, topology.domainPath(use)).orValue(path),
          ?'required': uses.map(use, use.mode != 'preferred', use.name)[?0],
          ?'preferred': uses.map(use, use.mode == 'preferred', use.name)[?0],
        })
    - name: within
      description: Grove's labels join the names above a pod, each with its replica's number.
      parameters: [outer, name]
      expression: outer + '-[0-9]+-' + placing.literally(name)
    - name: podsOf
      parameters: [clique]
      expression: |
        {
          'name': clique.name,
          'spec': clique.pod,
          'path': clique.path + '.spec.podSpec',
          ?'annotations': clique.written.?annotations,
          ?'labels': clique.written.?labels,
          ?'claims': claims.hasAny ? optional.of(claims.of(clique)) : optional.none(),
          'count': math.greatest(clique.replicas, 0),
          'minCount': math.greatest(clique.minAvailable, 0),
        }
    - name: cliqueGang
      parameters: [clique, outer]
      expression: |
        constraintOf(clique.label, clique.path).merge({
          'podLabels': {'grove.io/podclique': within(outer, clique.name)},
          'pods': podsOf(clique),
        })
    - name: groupGang
      parameters: [group]
      expression: |
        cel.bind(pattern, within(variables.setPattern, group.name), constraintOf(group.label, group.path).merge({
          'name': group.name,
          'copies': math.greatest(group.replicas, 0),
          'minCopies': math.greatest(group.minAvailable, 0),
          'podLabels': {'grove.io/podcliquescalinggroup': pattern},
          'copyLabels': ['grove.io/podcliquescalinggroup-replica-index'],
          'parts': variables.cliquesByGroup[?group.path].orValue([]).map(entry, cliqueGang(entry.clique, pattern)),
        }))
  variables:
    - name: usesByLabel
      description: Kueue places each clique by itself, under the nearest required and the nearest preferred domain.
      expression: |
        cel.bind(own, topology.domains.groupBy(use, use.constraint.label), workload.scheduler != 'kueue' ? own
          : workload.cliques.groupBy(clique, clique.label).transformMap(label, found,
              [label, ?workload.memberships[?found[0].name][?0].?group.?label, 'the set']
                .map(owner, own[?owner].orValue([])).flatten()))
    - name: cliquesByGroup
      description: By a group's path, in the order of the set's cliques.
      expression: |
        workload.cliques.map(clique, clique.name in workload.memberships,
            cel.bind(paths, workload.memberships[clique.name].map(listing, listing.group.path),
              (size(paths) == 1 ? paths : paths.distinct()).map(path, {'path': path, 'clique': clique})))
          .flatten().groupBy(entry, entry.path)
    - name: setPattern
      expression: placing.literally(object.metadata.?name.orValue(''))
    - name: replicas
      expression: math.greatest(object.spec.?replicas.orValue(0), 0)
    - name: topologyInUse
      expression: |
        size(topology.domains) == 0 || topology.topologyName == '' ? optional.none()
          : optional.of({'kind': generation.topologyKind + '.grove.io', 'name': topology.topologyName})
    - name: volcanoQueue
      expression: |
        ([object.metadata] + object.spec.template.cliques).map(each, optional.ofNonZeroValue(
          each.?annotations[?'scheduling.grove.io/volcano-queue'].orValue('').trim()))
          .unwrapOpt()[?0].orValue('default')
    - name: seat
      expression: |
        {
          'scheduler': workload.scheduler,
          ?'queue': workload.scheduler == 'kai-scheduler' ? workload.queues[?0]
            : workload.scheduler == 'volcano' ? optional.of(variables.volcanoQueue) : optional.none(),
          'pool': object.metadata.?labels[?'kai.scheduler/node-pool'].orValue(''),
          'priority': {'classes': [object.spec.template.?priorityClassName.orValue('')]},
        }
    - name: podLabels
      expression: |
        {'app.kubernetes.io/managed-by': 'grove-operator', 'app.kubernetes.io/part-of': variables.setPattern}
    - name: parts
      expression: |
        workload.groups.map(group, groupGang(group)) +
        workload.cliques.map(clique, !(clique.name in workload.memberships), cliqueGang(clique, variables.setPattern))
  provides:
    - resource: generation.topology
      topologies: |
        (topology.inputs.names.list() + [params.topology.name]).distinct()
          .map(name, topology.levelsOf(name).hasValue(), {
            'name': name,
            'levels': topology.levelsOf(name).value().map(level, {'name': level.domain, 'nodeLabel': level.key}),
          })
    - resource: workload.podCliqueSet
      # Every label and annotation of the set whose value the gangs depend on. In a copy this does nothing.
      heeds: [kai.scheduler/, grove.io/, scheduling.grove.io/]
      gangs: |
        constraintOf('the set', 'spec.template').merge(variables.seat).merge({
          ?'topology': variables.topologyInUse,
          'hasSplitCondition': true,
          'copies': variables.replicas,
          'minCopies': math.least(variables.replicas, 1),
          'podLabels': variables.podLabels,
          'copyLabels': ['grove.io/podcliqueset-replica-index'],
          'parts': variables.parts,
        })
