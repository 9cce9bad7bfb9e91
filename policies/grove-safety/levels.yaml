apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-levels-usable}
spec:
  description: Levels that Grove accepts, but that KAI or the nodes cannot honour.
  imports: [cluster-nodes as cluster, grove-generation as generation, grove-kai as kai, lists as lists]
  match: {resources: [generation.topology]}
  ratchet: true
  functions:
    - name: nodesWithout
      cached: true
      parameters: [key]
      expression: cluster.inputs.nodes.list().map(node, !(key in node.labels), node.name)
    - name: liesWithin
      description: |
        Whether each value of one label is found under a single value of the other, which has fewer. Racks that
        reuse their names across blocks lie within nothing, and so contradict no order.
      cached: true
      parameters: [inner, outer]
      expression: |
        cel.bind(groups, cluster.inputs.nodes.list().filter(node, inner in node.labels && outer in node.labels)
            .groupBy(node, node.labels[inner]).values(),
          groups.all(nodes, nodes.all(node, node.labels[outer] == nodes[0].labels[outer])) &&
          size(groups.map(nodes, nodes[0].labels[outer]).distinct()) < size(groups))
    - name: misplacedBefore
      description: The levels listed before this one that the nodes show to be inside it.
      parameters: [level]
      expression: |
        variables.ordered.slice(0, variables.ordered.indexOf(level))
          .map(earlier, liesWithin(earlier.key, level.key), earlier.domain)
  variables:
    - name: levels
      expression: lists.itemsOf(object.spec.levels, 'spec.levels')
    - name: ordered
      expression: generation.broadestFirst(object.spec.levels)
  rules:
    - id: kai-accepts-levels
      description: KAI takes at most 16 levels, with the hostname last.
      when: kai.kaiEnabled
      forEach: refusal in kai.kaiRefusals(variables.ordered.map(level, level.key))
      message: "KAI refuses these levels: ${refusal.why}"
      fieldPath: spec.levels[${object.spec.levels.indexOf(variables.ordered[refusal.level])}].key
      hint: remove or reorder levels; Grove's operator does not start while it cannot write them to KAI
      key: ${refusal.why}
      measure: "refusal.level == 16 ? size(variables.ordered) : 1"

    - id: level-key-is-label
      description: A level's key is a legal label key. Grove also accepts upper case and '_' in the prefix.
      forEach: level in variables.levels
      expression: kai.isLabelKey(level.value.key)
      message: no node can carry the label '${level.value.key}'
      fieldPath: ${level.path}.key
      hint: use a label key such as example.com/rack, with a lower-case DNS name before any slash

    - id: nodes-have-level-key
      description: A node that lacks any level's label is outside the topology.
      severity: warning
      skip: &noNodes {when: size(cluster.inputs.nodes.list()) == 0, reason: no Nodes in view}
      forEach: level in variables.levels
      expression: size(nodesWithout(level.value.key)) == 0
      message: >-
        ${size(nodesWithout(level.value.key))} of ${size(cluster.inputs.nodes.list())} nodes lack the label
        ${level.value.key}: ${lists.aFewOf(nodesWithout(level.value.key))}
      fieldPath: ${level.path}.key
      hint: label them or correct the key; no constrained pod is placed on them
      key: ${level.value.key}
      measure: size(nodesWithout(level.value.key))

    - id: levels-nest-as-nodes-do
      description: The order of the levels agrees with how the nodes' labels nest.
      severity: warning
      skip: *noNodes
      forEach: level in variables.levels
      expression: size(misplacedBefore(level.value)) == 0
      message: >-
        ${level.value.domain} comes after ${misplacedBefore(level.value)},
        but on the nodes it is the broader level
      fieldPath: ${level.path}.domain
      hint: list the levels from the broadest to the narrowest, or check that their keys are not swapped
---
apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-configured-levels-usable}
spec:
  description: In generation 1 the levels are written in the operator's configuration.
  imports:
    - grove-capabilities as grove
    - grove-generation as generation
    - grove-kai as kai
    - grove-operator as operator
  match: {resources: [operator.operatorConfiguration]}
  ratchet: true
  rules:
    - id: kai-accepts-configured-levels
      description: KAI takes the levels that the operator is configured with.
      when: grove.configuresLevels && kai.kaiEnabled && object.?topologyAwareScheduling.?enabled.orValue(false)
      forEach: |
        why in kai.whyKaiRefuses(
          generation.broadestFirst(object.topologyAwareScheduling.?levels.orValue([])).map(level, level.key))
      message: "KAI refuses these levels: ${why}"
      fieldPath: topologyAwareScheduling.levels
      hint: change them; Grove's operator does not start while it cannot write them to KAI
