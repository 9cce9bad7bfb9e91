apiVersion: topoguard.io/v1
kind: Library
metadata: {name: kai-gangs}
spec:
  description: The gangs of the workloads that KAI places. A PodGroup has no pod spec, so it takes those of the Jobs that join it.
  imports: [batch-workloads as batch, kai-topologies as kai, kai-workloads as workload]
  resources:
    - name: member
      apiVersion: batch/v1
      kind: Job
      only: |
        'pod-group-name' in object.spec.template.?metadata.?annotations.orValue({})
  inputs:
    - name: members
      resource: member
      filter: object.?spec.?template.?metadata.?annotations[?'pod-group-name'].hasValue()
      projection: |
        workload.workers.merge({
          'name': object.metadata.?name.orValue(''),
          'subGroup': workload.workers.labels[?'kai.scheduler/subgroup-name'].orValue(''),
        })
      indexes:
        group: object.metadata.namespace + '/' + string(object.spec.template.metadata.annotations['pod-group-name'])
  functions:
    - name: levelsAsNamed
      description: A level goes by its alias only in a workload that uses that, so that the alias counts as in use.
      parameters: [topology]
      expression: |
        kai.levelsOf(topology).map(level, workload.constraints.exists(each, level.name in [each.required, each.preferred])
          ? level : level.merge({'name': level.nodeLabel}))
    - name: packed
      parameters: [constraint]
      expression: |
        constraint.topology == '' || variables.scheduler != 'kai-scheduler' ? {'label': constraint.label} :
        cel.bind(levels, levelsAsNamed(constraint.topology), ['required', 'preferred'].transformMapEntry(i, mode,
          {mode: levels[?kai.depthOf(constraint.topology, constraint[mode])].?name.orValue(constraint[mode])}).merge({
            'label': constraint.label,
            'path': constraint.paths[constraint.required != '' ? 'required' : 'preferred'],
            'topology': {'kind': 'Topology.kai.scheduler', 'name': constraint.topology, ?'levels': optional.ofNonZeroValue(levels)},
          }))
    - name: jobsOf
      parameters: [group]
      expression: variables.members.filter(job, job.subGroup == group.name)
    - name: isKnown
      description: Whether its pods are those of Jobs in view, and either all alike or all needed.
      parameters: [group]
      expression: |
        size(jobsOf(group)) == 1 || size(jobsOf(group)) > 1 && jobsOf(group).map(job, job.count).sum() <= group.?minMember.orValue(1)
    - name: leavesOf
      parameters: [group]
      expression: |
        cel.bind(least, math.greatest(group.?minMember.orValue(1), 0), !isKnown(group)
          ? [{'label': group.constraint.label, 'pods': {'name': group.name, 'spec': {}, 'count': least, 'minCount': least}}]
          : jobsOf(group).map(job, cel.bind(needed, size(jobsOf(group)) == 1 ? least : job.count, {
              'label': 'the Job ' + job.name,
              'path': group.path,
              'podLabels': {'batch.kubernetes.io/job-name': batch.literally(job.name)},
              'pods': {'name': job.name, 'spec': job.spec, 'annotations': job.annotations, 'count': job.count, 'minCount': needed},
            })))
    - name: childrenOf
      parameters: [group]
      expression: "group.name == '' && group.path != 'spec' ? [] : workload.children[?group.name].orValue([])"
    - name: isChoosy
      parameters: [group]
      expression: has(group.minSubGroup) && group.minSubGroup < size(childrenOf(group))
    - name: nodeOf
      parameters: [group, parts]
      expression: |
        {'path': group.path}.merge(packed(group.constraint)).merge(size(parts) > 0
          ? {'parts': isChoosy(group) ? parts.map(part, part.merge({'minCopies': 0})) : parts, 'podLabels': {
              'batch.kubernetes.io/job-name': parts.map(part, part.podLabels['batch.kubernetes.io/job-name']).join('|'),
            }}
          : {'parts': leavesOf(group), 'podLabels': {
              'batch.kubernetes.io/job-name': jobsOf(group).map(job, batch.literally(job.name)).join('|'),
            }})
  variables:
    - name: scheduler
      expression: "object.kind == 'PodGroup' ? 'kai-scheduler' : workload.workers.spec.?schedulerName.orValue('default-scheduler')"
    - name: labels
      expression: |
        (object.kind == 'PodGroup' ? {} : workload.workers.labels).merge(object.metadata.?labels.orValue({}))
    - name: seat
      expression: |
        {
          'scheduler': variables.scheduler,
          ?'queue': variables.scheduler != 'kai-scheduler' ? optional.none() : object.spec.?queue.or(variables.labels[?'kai.scheduler/queue']),
          'pool': variables.labels[?'kai.scheduler/node-pool'].orValue(''),
        }
    - name: members
      expression: inputs.members.lookup('group', object.metadata.namespace + '/' + object.metadata.?name.orValue(''))
    - name: root
      expression: "object.spec.merge({'name': '', 'path': 'spec', 'constraint': workload.top})"
    - name: groups
      expression: "[variables.root] + workload.subGroups"
    - name: tree
      description: CEL has no recursion, so it goes four subgroups deep.
      expression: |
        nodeOf(variables.root, childrenOf(variables.root).map(a, nodeOf(a, childrenOf(a).map(b,
          nodeOf(b, childrenOf(b).map(c, nodeOf(c, childrenOf(c).map(d, nodeOf(d, [])))))))))
    - name: tooDeep
      expression: |
        childrenOf(variables.root).exists(a, childrenOf(a).exists(b, childrenOf(b).exists(c, childrenOf(c).exists(d, size(childrenOf(d)) > 0))))
  provides:
    - resource: workload.podGroup
      gangs: |
        size(workload.subGroups.map(group, group.name).duplicates()) > 0 ? [] : variables.tree.merge(variables.seat).merge({
          'copies': size(object.metadata.?ownerReferences.orValue([])) > 0 ? 0 : 1,
          'doubts': (variables.tooDeep ? ['subgroups more than four deep are not modelled'] : []) +
            variables.groups.map(group, isChoosy(group), group.constraint.label + ' needs only some of its subgroups, which is not modelled') +
            variables.groups.map(group, size(childrenOf(group)) == 0 && !isKnown(group),
              'no one Job in view has the pods of ' + group.constraint.label),
        })
    - resource: workload.job
      gangs: |
        cel.bind(pods, workload.workers, batch.whole.merge(packed(workload.top)).merge(variables.seat).merge({
          'parts': [batch.leaf(pods, pods.count, math.least(pods.count,
            math.greatest(batch.wholeNumber(batch.annotations[?'kai.scheduler/batch-min-member'].orValue('')), 1)))],
        }))
    - resource: workload.leaderWorkerSet
      gangs: |
        batch.whole.merge(packed(workload.top)).merge(variables.seat).merge({
          'parts': workload.segments.hasValue() && workload.segmentSize > 0
            ? batch.subgroups(batch.podSets, workload.segmentSize, packed(workload.segments.value()))
            : batch.podSets.map(set, batch.leaf(set, set.count, set.count)),
        })
