apiVersion: topoguard.io/v1
kind: Library
metadata: {name: gang-placement}
spec:
  description: Whether the gangs of any workload can start, and whether its running pods are where they should be.
  imports: [cluster-nodes as nodes, placement-cluster as cluster, provided as provided, schedulers as schedulers]
  functions:
    - name: questionOf
      description: The `seat` is the queue, the node pool and the priority that the pods ask for, as far as they do.
      parameters: [demand, seat]
      expression: |
        placing.question(cluster.settings, demand, provided.topologies, schedulers.quotasOf(seat), provided.queues)
    # Workloads that ask alike share these, and are not evaluated again while the answer stays the same.
    - name: everIn
      description: >-
        Ahead of an edit to a topology, `serve` repeats the cached calls that have the topologies as their last
        argument. With null they are read here, as those that list their domains must be.
      cached: true
      parameters: [demand, seat, topologies]
      expression: |
        placing.ever(topologies == null ? questionOf(demand, seat)
          : placing.question(cluster.settings, demand, topologies, schedulers.quotasOf(seat), provided.queues))
    - name: everOf
      parameters: [demand, seat]
      expression: |
        everIn(demand, seat, provided.topologies.exists(each, has(each.domains)) ? null : provided.topologies)
    - name: everOfGist
      description: This key is much cheaper to make than a demand. Of the `metadata`, only the keys count.
      cached: true
      parameters: [gist, seat, space, metadata]
      expression: everOf(placing.demand(cluster.settings, gist, space, metadata), seat)
    - name: seatOf
      parameters: [gang]
      expression: |
        {
          'queue': gang.?queue.orValue(''), ?'pool': gang.?pool, ?'priority': gang.?priority,
          ?'scheduler': gang.?scheduler, ?'reserves': gang.?reserves,
        }
    - name: worstOf
      parameters: [answers]
      expression: |
        ['never', 'waits', 'unknown'].filter(word, answers.exists(each, each.verdict == word))[?0].orValue('fits')
    - name: together
      parameters: [answers]
      expression: |
        {
          'verdict': worstOf(answers),
          'causes': answers.map(each, each.causes).flatten(),
          'doubts': answers.map(each, each.doubts).flatten(),
          'packed': answers.exists(each, each.packed),
        }
    - name: asksOfWorkload
      description: Of its gist. Unlike the verdict, this outlasts a change of the topology or of most Nodes.
      cached: true
      parameters: [gist, space, metadata]
      expression: |
        provided.gangsOf(gist).map(gang,
          {'demand': placing.demand(cluster.settings, placing.gist(gang), space, metadata), 'seat': seatOf(gang)})
    - name: everOfWorkload
      description: Those with the same gist are not even translated into gangs.
      cached: true
      parameters: [gist, space, metadata]
      expression: together(asksOfWorkload(gist, space, metadata).map(ask, everOf(ask.demand, ask.seat)))
    - name: nowOf
      cached: true
      parameters: [demand, seat]
      expression: placing.now(questionOf(demand, seat), [])
  variables:
    - name: capacityKnown
      description: Whether any Node reports its capacity. With no Nodes or Pods, a run never loads placement.
      expression: nodes.anyGiven && placing.hasCapacity(cluster.settings)
    - name: readsPods
      description: False in a `serve` that is not told to watch them.
      expression: cluster.inputs.pods.served() || cluster.inputs.pods.forbidden()
    - name: podsInView
      expression: (nodes.anyGiven || size(cluster.inputs.pods.list()) > 0) && placing.hasPods(cluster.settings)
    - name: namespace
      expression: object.metadata.?namespace.orValue('')
    - name: metadataKeys
      expression: |
        {
          'labels': object.metadata.?labels.orValue({}).keys(),
          'annotations': object.metadata.?annotations.orValue({}).keys(),
        }
    - name: asks
      expression: |
        provided.gangs.map(gang, {
          'gang': gang,
          'demand': placing.demand(cluster.settings, gang, variables.namespace, object.metadata),
          'seat': seatOf(gang),
        })
    - name: running
      description: For each gang, its copies that have running pods.
      expression: variables.asks.map(ask, placing.running(cluster.settings, ask.gang, ask.demand, variables.namespace))
    - name: ever
      description: On the empty cluster. The `verdict` is fits, never, unknown, or waits for new nodes.
      expression: |
        provided.gist != null ? everOfWorkload(provided.gist, variables.namespace, variables.metadataKeys)
          : together(provided.gangs.map(gang,
              everOfGist(placing.gist(gang), seatOf(gang), variables.namespace, variables.metadataKeys)))
    - name: now
      description: Beside what runs. Its `verdict` is fits, waits, never or unknown.
      expression: |
        variables.ever.verdict == 'never' ? {'verdict': 'never', 'doubts': []} :
        cel.bind(answers, variables.asks.transformList(i, ask, size(variables.running[i]) == 0
            ? nowOf(ask.demand, ask.seat) : placing.now(questionOf(ask.demand, ask.seat), variables.running[i])),
          {'verdict': worstOf(answers), 'doubts': answers.map(each, each.doubts).flatten()})
    - name: placed
      description: >-
        Whether running pods are `packed` by a required level, their `splits`, and their nodes that are `unseen`.
      expression: |
        cel.bind(answers, variables.asks.transformList(i, ask, size(variables.running[i]) > 0,
            placing.splits(cluster.settings, ask.demand, provided.topologies, variables.running[i])), {
          'packed': answers.exists(each, each.packed),
          'splits': answers.map(each, each.splits).flatten(),
          'unseen': answers.map(each, each.unseen).flatten(),
        })
    # What `fit`, `tree` and `plan` ask for.
    - name: site
      expression: placing.site(cluster.settings)
    - name: questions
      expression: |
        variables.asks.transformList(i, ask,
          {'gang': ask.gang, 'question': questionOf(ask.demand, ask.seat), 'running': variables.running[i]})
    - name: schedulerSays
      expression: schedulers.wordOn(object)
    - name: seatOfPod
      description: For pods that no library has a gang for. `object` is one, and `oldObject` their group, if known.
      expression: |
        cel.bind(seat, schedulers.seatOfPod(object, oldObject), {
          'fields': {'scheduler': seat.scheduler, 'pool': seat.pool},
          'quotas': schedulers.quotasOf({'queue': ''}.merge(seat)),
          'queues': provided.queues,
        })
