apiVersion: topoguard.io/v1
kind: Library
metadata: {name: volcano-accounts}
spec:
  description: Volcano's queues as accounts, with the PodGroups and pods that hold or want a part of them.
  imports:
    - lists as lists
    - volcano-configuration as config
    - volcano-queues as queues
    - volcano-resources as volcano
  functions:
    - name: allowancesOf
      description: A capability of 0 blocks a device, but is no limit on cpu or memory.
      parameters: [queue]
      expression: |
        queue.capability.merge(queue.guarantee).map(name, {
          'class': '', 'resource': name, ?'guarantee': queue.guarantee[?name],
          ?'ceiling': queue.capability[?name].optFlatMap(amount,
            name in ['cpu', 'memory'] && quantity(amount).sign() <= 0 ? optional.none() : optional.of(amount)),
        })
    - name: accountOf
      parameters: [written]
      expression: |
        cel.bind(queue, queues.queueOf(written), {
          'name': queue.name, 'label': 'the Volcano queue ' + queue.name, 'parent': queue.parent,
          'closedAs': queue.state == 'Open' ? '' : queue.state,
          'weight': volcano.numberOf(lists.mapAt(written, 'spec').?weight, 1),
          'isOrdered': lists.mapAt(written, 'spec').?dequeueStrategy.orValue('') == 'fifo',
          'allowances': allowancesOf(queue),
        })
    - name: usageOf
      parameters: [amounts]
      expression: |
        volcano.amountsIn(amounts).transformList(name, amount, {'class': '', 'resource': name, 'amount': amount})
    - name: groupOf
      description: One that has been let in keeps its minResources, whether or not its pods find a place.
      parameters: [spec, phase]
      expression: |
        {
          'account': volcano.textOf(spec.?queue, 'default'), 'priorityClass': '',
          'least': volcano.numberOf(spec.?minMember, 0),
          'isLetIn': phase in ['Inqueue', 'Running'], 'waits': phase == 'Inqueue',
          'reserved': phase in ['Inqueue', 'Running'] ? usageOf(lists.mapAt(spec, 'minResources')) : [],
        }
    - name: workloadOf
      description: The name of the workload behind the owner of a PodGroup.
      parameters: [owner]
      expression: |
        cel.bind(name, volcano.textOf(owner.?name, ''),
          owner.?kind.orValue('') in ['ReplicaSet', 'Pod'] && name.contains('-')
            ? name.substring(0, name.lastIndexOf('-')) : name)
  inputs:
    - {name: tree, resource: volcano.queue, optional: true, projection: accountOf(object)}
    - name: flat
      description: Only the plug-in capacity heeds a parent, and only if it is told to.
      resource: volcano.queue
      optional: true
      projection: "accountOf(object).merge({'parent': ''})"
    - name: reported
      description: It changes all the time, so it is kept apart.
      resource: volcano.queue
      optional: true
      projection: |
        {'account': object.metadata.name, 'usage': usageOf(lists.mapAt(lists.mapAt(object, 'status'), 'allocated'))}
    - name: groups
      resource: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, scope: Namespaced}
      optional: true
      watched: params.placement.pods
      projection: groupOf(lists.mapAt(object, 'spec'), lists.mapAt(object, 'status').?phase.orValue(''))
      indexes:
        workload: |
          ([object.metadata.name] + lists.listAt(object.metadata, 'ownerReferences').map(owner, workloadOf(owner)))
            .map(name, object.metadata.namespace + '/' + name)
    - name: waiting
      resource: {apiVersion: v1, kind: Pod}
      optional: true
      watched: params.placement.pods
      fieldSelector: spec.nodeName=
      filter: |
        object.?spec.?nodeName.orValue('') == '' && !has(object.metadata.deletionTimestamp) &&
        [object.metadata.?annotations.orValue({})].exists(each,
          type(each) == map && 'scheduling.k8s.io/group-name' in each) &&
        object.?status.?phase.orValue('Pending') == 'Pending'
      projection: placing.waiting(object, ['scheduling.k8s.io/group-name'])
  variables:
    - name: hints
      expression: |
        {
          'ceiling': "raise the queue's spec.capability, or use another queue",
          'guarantee': 'lower spec.guarantee of the other queues, or add nodes',
          'share': "it starts when those pods start or go; or raise the queue's spec.weight",
          'reserved': 'it starts when those pods have run, or their workload is deleted',
        }
    - name: division
      expression: |
        {
          'hasLimits': config.divider != '', 'isFlat': !config.isHierarchical,
          'isByWeight': config.divider == 'proportion',
          'reserves': 'enqueue' in config.actions, 'overcommit': config.overcommit,
          'waiting': inputs.waiting, 'implied': ['default', 'root'], 'groupKind': 'PodGroup',
          'basis': ' (under the plug-in ' + config.divider + (config.isGiven ? ')' : ", as in Volcano's chart)"),
        }
  provides:
    - resource: volcano.queue
      queues: |
        {
          'name': 'Volcano', 'scheduler': 'volcano', 'hints': variables.hints, 'division': variables.division,
          'accounts': [config.isHierarchical ? inputs.tree : inputs.flat],
          'reported': inputs.reported, 'holdings': inputs.groups,
          'groupAnnotation': 'scheduling.k8s.io/group-name', 'queueLabel': 'volcano.sh/queue-name',
          'fault': config.fault, 'doubts': config.doubts,
          'assumes': config.isGiven ? []
            : ["Volcano is configured as in its chart, with the plug-in network-topology-aware added"],
        }
