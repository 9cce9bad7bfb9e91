apiVersion: topoguard.io/v1
kind: Library
metadata: {name: kueue-gangs}
spec:
  description: The gangs of the workloads that Kueue admits. Each pod set is confined to the nodes of its flavors.
  imports:
    - batch-workloads as batch
    - exclusive-placement as exclusive
    - kueue-queues as kueue
    - kueue-workloads as workload
  functions:
    - name: termOf
      description: A node counts only if it has the flavor's labels, and the label of every level.
      parameters: [flavor]
      expression: |
        flavor.labels.transformList(key, value, {'key': key, 'operator': 'In', 'values': [value]}) +
        kueue.keysOf(flavor).map(key, {'key': key, 'operator': 'Exists'})
    - name: confined
      description: With its flavors not known, the pod may get any toleration.
      parameters: [pod, flavors]
      expression: |
        cel.bind(terms, flavors.map(flavor, termOf(flavor)), pod.merge({
          'tolerations': pod.?tolerations.orValue([]) +
            (size(flavors) == 0 ? [{'operator': 'Exists'}] : flavors.map(flavor, flavor.tolerations).flatten()),
        }).merge(size(terms) == 0 || [] in terms ? {} : {
          'affinity': pod.?affinity.orValue({}).merge({'nodeAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': {
            'nodeSelectorTerms': pod.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms
              .orValue([{}]).map(own, terms.map(term, own.merge({'matchExpressions': own.?matchExpressions.orValue([]) + term}))).flatten(),
          }}}),
        }))
    - name: seated
      description: |
        A pod set with its `flavors`, and whether Kueue `places` it, all at once, or leaves that to the scheduler.
        If none suits, it keeps those with a topology, so that it still counts as a user of one that is being changed.
      parameters: [set]
      expression: |
        cel.bind(offers, workload.offersFor(set),
        cel.bind(flavors, size(offers) != 1 ? [] : optional.ofNonZeroValue(offers[0].filter(flavor, workload.suits(flavor, set)))
            .orValue(offers[0].filter(flavor, flavor.topology != '')), set.merge({
          'label': set.label + (size(flavors) == 0 ? '' : ' in the flavor ' + flavors.map(flavor, flavor.name).join(' or ')),
          'flavors': flavors,
          'places': set.wantsTopology || flavors.exists(flavor, flavor.topology != ''),
          'spec': workload.queued ? confined(set.spec, flavors) : set.spec,
        })))
    - name: packed
      description: Kueue gives a pod set one flavor, so the label that tells flavors apart is a level above all others.
      parameters: [set]
      expression: |
        !variables.isModelled || !set.places ? {} : {
          'path': ['required-topology', 'preferred-topology'].map(mode, mode in set.asks, workload.pathOf(set, mode))[?0].orValue(set.path),
          'required': set.asks[?'required-topology'].or(variables.flavorKeys.last()).orValue(''),
          'preferred': set.asks[?'preferred-topology'].orValue(''),
        }
    - name: slice
      description: The slices of that layer within one of the layer above, each made of `inner`.
      parameters: [set, depth, inner]
      expression: |
        depth >= size(set.layers) ? inner : cel.bind(copies, (depth == 0 ? set.count : set.layers[depth - 1].size) / set.layers[depth].size, {
          'label': 'each slice of ' + set.label,
          'path': workload.pathOf(set, set.asks.filter(suffix, suffix.startsWith('slice-required'))[0]),
          'required': set.layers[depth].topology, 'copies': copies, 'minCopies': copies, 'parts': [inner],
        })
    - name: partOf
      parameters: [set]
      expression: |
        variables.isModelled && size(set.layers) in [1, 2, 3] && set.layers.all(layer, layer.size > 0)
          ? cel.bind(each, set.layers.last().value().size, {
              'label': set.label, 'podLabels': set.podLabels,
              'parts': [slice(set, 0, slice(set, 1, slice(set, 2, batch.leaf(set, each, each))))],
            })
          : batch.leaf(set, set.count, math.least(set.count, !set.places ? 1 : variables.leastParallelism.orValue(set.count)))
  variables:
    - name: podSets
      expression: workload.podSets.map(set, seated(set))
    - name: placed
      expression: variables.podSets.filter(set, set.places)
    - name: flavors
      expression: variables.placed.map(set, set.flavors).flatten().distinct()
    - name: isModelled
      expression: |
        variables.placed.all(set, size(set.flavors) > 0) && size(variables.flavors.map(flavor, flavor.topology).distinct()) == 1
    - name: keys
      expression: kueue.keysOf(variables.flavors[0])
    - name: flavorKeys
      expression: |
        variables.flavors[0].labels.filter(key, !(key in variables.keys) && !(key in kueue.sharedLabels(variables.flavors)) &&
          variables.flavors.all(flavor, key in flavor.labels)).sort()
    - name: leastParallelism
      description: Kueue may admit a Job with fewer pods.
      expression: |
        optional.ofNonZeroValue(batch.wholeNumber(batch.annotations[?'kueue.x-k8s.io/job-min-parallelism'].orValue('')))
    - name: doubts
      expression: |
        !workload.queued ? []
        : workload.broken != '' ? [workload.broken.replace('does not exist', 'is not in view')]
        : variables.podSets.exists(set, size(set.flavors) == 0) ? ['which flavor its pods would get is not known']
        : size(variables.placed) == 0 ? []
        : size(exclusive.uses) > 0 ? ["Kueue's topology beside exclusive placement is not modelled"]
        : !variables.isModelled ? ['a choice between several topologies is not modelled']
        : variables.placed.exists(set,
            size(set.flavors.map(flavor, variables.flavorKeys.map(key, flavor.labels[key])).duplicates()) > 0)
          ? ['no label that they all have tells its flavors apart'] : []
    - name: byGroup
      description: The pod sets of a group share a domain. Any other picks its own.
      expression: |
        variables.podSets.groupBy(set, set.asks[?'group-name'].optMap(name, 'the group ' + name).orValue(set.label))
          .transformList(label, sets, (size(sets) == 1 ? partOf(sets[0]) : {
            'label': label,
            'podLabels': sets.exists(set, size(set.podLabels) == 0) ? {}
              : sets[0].podLabels.transformMap(key, pattern, sets.map(set, set.podLabels[key]).join('|')),
            'parts': sets.map(set, partOf(set)),
          }).merge(packed(sets[0])))
    - name: gangs
      description: One that Kueue only queues, and KAI places, is left to the bundle kai.
      expression: |
        size(variables.podSets) == 0 || size(exclusive.uses) + size(variables.placed) == 0 &&
          variables.podSets.exists(set, set.spec.?schedulerName.orValue('') == 'kai-scheduler') ? []
        : workload.clusterQueue.?hasChecks.orValue(false) ? batch.whole.merge({
            'doubts': ['an admission check of its ClusterQueue may add nodes, or send it to another cluster'],
            ?'topology': variables.flavors[?0].optMap(flavor, {'kind': 'Topology.kueue.x-k8s.io', 'name': flavor.topology}),
            'parts': variables.podSets.map(set, batch.leaf(set, set.count, 0)),
          })
        : (size(exclusive.uses) > 0 ? exclusive.gangOf(variables.podSets) : batch.whole.merge({
            ?'topology': !variables.isModelled ? optional.none() : optional.of({
              'kind': 'Topology.kueue.x-k8s.io',
              'name': variables.flavors[0].topology,
              'levels': (variables.flavorKeys + variables.keys).map(key, {'name': key, 'nodeLabel': key}),
            }),
            'parts': variables.byGroup,
          })).merge({'doubts': variables.doubts, 'unchecked': workload.queued ? ["Kueue's quotas"] : []})
  provides:
    - {resource: workload.job, gangs: variables.gangs}
    - {resource: workload.jobSet, gangs: variables.gangs}
    - {resource: workload.leaderWorkerSet, gangs: variables.gangs}
