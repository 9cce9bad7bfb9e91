apiVersion: topoguard.io/v1
kind: Library
metadata: {name: slinky-places}
spec:
  description: Where each selected Node belongs, whether or not it is Ready or runs slurmd just now.
  imports: [slinky-hosts as fleet, slinky-members as members, slinky-tiers as network]

  inputs:
    - name: slurmdPods
      description: The Node of each, Ready or not.
      resource: {apiVersion: v1, kind: Pod}
      enabled: params.slinky.nodeNames == 'pods'
      namespace: ${params.slinky.pods.namespace}
      filter: fleet.selects(params.slinky.pods.selector, object) && object.?spec.nodeName.hasValue()
      projection: object.spec.nodeName

  variables:
    - name: graph
      description: A Node has one place, or one for each of its slurmd pods.
      expression: >-
        cel.bind(pods, inputs.slurmdPods.list().groupBy(node, node),
          topology.graph(fleet.tierLabels.transformList(name, labels, {'name': name, 'labels': labels})
            + pods.transformList(name, alike, name in fleet.tierLabels, lists.range(size(alike) - 1)
                .map(n, {'name': '%s/%d'.format([name, n]), 'labels': fleet.tierLabels[name]})).flatten(),
            network.tiers))
    - name: leaves
      description: The closest domains.
      expression: variables.graph.domains.filter(domain, domain.members != [])
    - name: inverted
      description: The positions of the tiers that have several values of the next one, which in turn are under no other.
      expression: >-
        lists.range(size(network.tiers) - 1).filter(i,
          cel.bind(pairs, variables.leaves.map(leaf, leaf.path.slice(size(leaf.path) - i - 2, size(leaf.path) - i)).distinct(),
          cel.bind(outer, size(pairs.map(pair, pair[0]).distinct()),
            size(pairs) * 10 <= outer * 11 && size(pairs.map(pair, pair[1]).distinct()) < outer)))
