apiVersion: topoguard.io/v1
kind: Library
metadata: {name: kai-placement}
spec:
  description: Where the KAI scheduler refuses what would fit, how it shares GPUs, and what its queues allow.
  imports: [choices as choices, kai-accounts as queues]
  parameters:
    - name: placement.kai.countsAsLargest
      type: boolean
      default: true
      description: KAI counts every pod of a constrained gang as its largest, if all use the same kinds of device.
    - name: placement.kai.preferredConfines
      type: boolean
      default: true
      description: KAI keeps a gang on the nodes inside the topology even if it only prefers a level.
    - name: placement.kai.refusesBroaderPreference
      type: boolean
      default: true
      description: KAI never starts a gang whose preferred level is broader than the required one beside it.
    - name: placement.kai.joinsWithDots
      type: boolean
      default: true
      description: KAI names a domain by its labels joined with dots, and takes two of one name for one.
    - name: placement.kai.placesInOrder
      type: boolean
      default: true
      description: KAI places a gang's parts by their names, each in the fullest domain, and never moves one.
    - name: placement.kai.needsBreadth
      type: boolean
      default: true
      description: KAI finds no domain of a required level if all its nodes share a narrower one.
    - name: placement.kai.queues
      type: boolean
      default: true
      description: KAI never starts a gang whose queue is absent, has child queues, or allows too little.
  inputs:
    - name: topologies
      resource: {apiVersion: kai.scheduler/v1alpha1, kind: Topology, scope: Cluster}
      optional: true
      projection: "true"
  variables:
    - name: schedulers
      expression: |
        {'kai-scheduler': {
          'parameters': 'placement.kai',
          'countsAsLargest': params.placement.kai.countsAsLargest,
          'preferredConfines': params.placement.kai.preferredConfines,
          'refusesBroaderPreference': params.placement.kai.refusesBroaderPreference,
          'placesInOrder': params.placement.kai.placesInOrder, 'needsBreadth': params.placement.kai.needsBreadth,
          'topologies': inputs.topologies,
          'joinsPathsWith': variables.joiner, 'poolLabel': 'kai.scheduler/node-pool',
        }}
    - name: keys
      description: As patterns, its labels and annotations that are modelled, or that do not decide whether pods start.
      expression: |
        [
          'queue', 'node-pool', 'topology', 'topology-*-placement', 'segment-size', 'segment-topology-*-placement',
          'batch-min-member', 'subgroup-name', 'preemptibility', 'preemption-delay', 'skip-podgrouper',
          'last-start-timestamp', 'stale-podgroup-timestamp', 'top-owner-metadata',
        ].map(end, 'kai.scheduler/' + end)
    - name: joiner
      expression: "params.placement.kai.joinsWithDots ? '.' : ''"
    - name: sharing
      expression: |
        {'kai-scheduler': {
          'resource': 'nvidia.com/gpu',
          'fraction': 'gpu-fraction',
          'memory': 'gpu-memory',
          'containerMemory': 'nvidia.com/container.*.gpu-memory.request',
          'devices': 'gpu-fraction-num-devices',
          'memoryLabel': 'nvidia.com/gpu.memory',
          'deviceLabel': 'runai-gpu-group',
        }}
    - name: queueNames
      expression: queues.inputs.queues.pick(['name']).keys()
  functions:
    - name: usualClassOf
      parameters: [owner]
      expression: "{'Deployment': 'inference', 'Notebook': 'build'}[?owner.kind].orValue('train')"
    - name: seatOf
      description: As its pod grouper reads them. The owner's labels come first.
      parameters: [owner, template]
      expression: |
        cel.bind(labels, template.?metadata.?labels.orValue({}).merge(owner.metadata.?labels.orValue({})), {
          'queue': labels[?'kai.scheduler/queue'].or(labels.?project).orValue('default-queue'),
          'pool': labels[?'kai.scheduler/node-pool'].orValue(''),
          'priority': {
            'classes': [labels.?priorityClassName.or(template.?spec.?priorityClassName).orValue(''),
              usualClassOf(owner)],
            ?'isPreemptible': queues.preemptibility(labels[?'kai.scheduler/preemptibility']),
          },
        })
    - name: seatOfGroup
      parameters: [group]
      expression: |
        {
          ?'queue': group.?spec.?queue,
          'priority': {
            'classes': [group.?spec.?priorityClassName.orValue('')],
            ?'isPreemptible': queues.preemptibility(group.?spec.?preemptibility),
          },
        }
    - name: absent
      parameters: [name]
      expression: |
        cel.bind(leaves, variables.queueNames.filter(other, size(queues.childrenOf(other)) == 0), {
          'refusal': 'the KAI queue ' + name + ' does not exist',
          'hint': choices.insteadOf(name, leaves) + 'create it, or name another queue',
        })
    - name: notALeaf
      parameters: [name]
      expression: |
        {
          'refusal': 'the KAI queue ' + name + ' has child queues, and so takes no workloads',
          'hint': 'use one of its children, such as ' + queues.childrenOf(name)[0].name,
        }
    - name: poolCalled
      parameters: [pool]
      expression: "pool == '' ? 'the default node pool' : 'the node pool ' + pool"
    - name: inOtherPool
      description: KAI runs a scheduler for each node pool, which sees only the queues and pods with that pool's label.
      parameters: [queue, pool]
      expression: |
        {
          'refusal': queue.label + ' is in ' + poolCalled(queue.pool) + ', but the pods are in ' + poolCalled(pool) +
            ', where KAI says that it does not exist',
          'hint': 'use another queue, or ' + (queue.pool == '' ? 'remove the label kai.scheduler/node-pool'
            : 'label the pods kai.scheduler/node-pool=' + queue.pool),
        }
    - name: orphaned
      parameters: [chain]
      expression: |
        cel.bind(last, chain.last().value(), {
          'refusal': (chain.exists(each, each.name == last.parent) ? 'the parents of ' + last.label + ' form a cycle'
            : 'the parent ' + last.parent + ' of ' + last.label + ' does not exist') +
            ', so KAI drops ' + chain[0].name,
          'hint': 'correct its parentQueue, or create that queue',
        })
    - name: quotasIn
      parameters: [chain, seat]
      expression: |
        cel.bind(strangers, chain.filter(queue, has(seat.pool) && queue.pool != seat.pool),
          size(strangers) > 0 ? inOtherPool(strangers[0], seat.pool)
          : chain.last().value().parent != '' ? orphaned(chain)
          : {
              'queues': 'KAI', 'account': seat.queue,
              'priorityClasses': seat.?priority.?classes.orValue([]), ?'isPreemptible': seat.?priority.?isPreemptible,
            })
    - name: quotasOf
      description: With no Queue at all, the queues are taken to be left out.
      parameters: [seat]
      expression: |
        seat.queue == '' ? []
          : size(variables.queueNames) == 0 ? [{'unseen': 'the KAI queue ' + seat.queue}]
          : !queues.inputs.queues.get(seat.queue).hasValue() ? [absent(seat.queue)]
          : size(queues.childrenOf(seat.queue)) > 0 ? [notALeaf(seat.queue)]
          : [quotasIn(queues.inputs.queues.chain(seat.queue, 'parent'), seat)]
