apiVersion: topoguard.io/v1
kind: Library
metadata: {name: packing}
spec:
  description: |
    For policies that import it. No built-in policy does; use gang-placement.
    Whether pods can all be placed on nodes that share one value of a label. Each need below is necessary for that,
    so a shortfall proves that they cannot. No shortfall does not prove that they can.
  deprecated: true
  imports: [cluster-nodes as cluster, scheduling as scheduling]
  exports: [scheduling]
  functions:
    - name: poolsOf
      description: By value of the label, the nodes that any of the placements may use, counted by size.
      cached: true
      parameters: [key, placements]
      expression: |
        cluster.inputs.nodes.list()
          .filter(node, key in node.labels && placements.exists(placement, scheduling.mayUse(placement, node)))
          .groupBy(node, node.labels[key])
          .transformMap(value, nodes, nodes.groupBy(node, node.size).transformList(shared, alike,
            {'allocatable': alike[0].allocatable, 'count': double(size(alike))}))
    - name: allocatableOf
      description: Every real node reports cpu, memory and pods, so what a manifest leaves out there is unknown.
      parameters: [pool, resource]
      expression: |
        resource in pool.allocatable ? pool.allocatable[resource]
          : size(pool.allocatable) == 0 || resource in ['cpu', 'memory', 'pods', 'ephemeral-storage'] ? 1e30 : 0.0
    - name: totalNeeds
      description: The sum of each resource, devices first.
      parameters: [key, pods]
      expression: |
        pods.map(pod, pod.requests.keys()).flatten().distinct().sortBy(name, name.contains('/') ? 0 : 1).map(resource,
          cel.bind(users, pods.filter(pod, resource in pod.requests), {
            'resource': resource,
            'amount': users.map(pod, pod.count * pod.requests[resource]).sum(),
            'pools': poolsOf(key, users.map(pod, pod.placement).distinct()),
          }))
    - name: roomNeeds
      description: A pod cannot be split, so each needs a place on one node, and so does any that is larger.
      parameters: [key, pods]
      expression: |
        pods.map(pod, pod.without(['count'])).distinct().map(pod, {
          'requests': pod.requests,
          'amount': pods.map(other, other.placement == pod.placement &&
            pod.requests.all(resource, amount, other.requests[?resource].orValue(0.0) >= amount), other.count).sum(),
          'pools': poolsOf(key, [pod.placement]),
        })
    - name: offerOf
      description: What the nodes with this value of the label offer towards a need.
      parameters: [need, value]
      expression: |
        !(value in need.pools) ? 0.0 : need.pools[value].map(pool, pool.count * (has(need.resource)
          ? allocatableOf(pool, need.resource)
          : math.floor(need.requests.transformList(resource, amount, allocatableOf(pool, resource) / amount).min())
        )).sum()
    - name: podShown
      parameters: [requests]
      expression: |
        requests.without(['pods'])
          .transformList(name, amount, scheduling.amountShown(name, amount) + ' ' + name).join(' + ')
    - name: explained
      parameters: [need, domain]
      expression: |
        cel.bind(largest, need.pools.keys().sortBy(value, -offerOf(need, value))[0], has(need.resource)
          ? 'needs %s %s in one %s; the largest, %s, has %s'.format([scheduling.amountShown(need.resource, need.amount),
              need.resource, domain, largest, scheduling.amountShown(need.resource, offerOf(need, largest))])
          : 'needs %.0f whole %s of %s in one %s; the largest, %s, has room for %.0f'.format([need.amount,
              need.amount == 1.0 ? 'pod' : 'pods', podShown(need.requests), domain, largest, offerOf(need, largest)]))
    - name: shortfallOf
      description: Why the pods ({count, requests, placement}) fit in no one `domain`, or '' if they might.
      cached: true
      parameters: [key, domain, pods]
      expression: |
        size(pods) == 0 || size(cluster.inputs.nodes.list()) == 0 ? '' :
        cel.bind(needs, totalNeeds(key, pods) + roomNeeds(key, pods),
          needs[0].pools.exists(value, needs.all(need, offerOf(need, value) >= need.amount)) ? ''
          : needs.exists(need, size(need.pools) == 0)
            ? 'needs one %s, but no node that it may use has the label %s'.format([domain, key])
          : needs.filter(need, need.pools.all(value, offerOf(need, value) < need.amount))[?0]
              .optMap(need, explained(need, domain))
              .orValue('needs one %s, but none has all of its resources at once'.format([domain])))
