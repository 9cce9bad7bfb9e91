apiVersion: topoguard.io/v1
kind: Library
metadata: {name: cluster-nodes}
spec:
  description: The Nodes, as every built-in bundle sees them.
  functions:
    - name: amountsOf
      description: Whole numbers, so that sums are exact; cpu is in thousandths.
      parameters: [quantities]
      expression: |
        quantities.transformMap(resource, written, isQuantity(string(written)),
          math.round(quantity(string(written)).asApproximateFloat() * (resource == 'cpu' ? 1000.0 : 1.0)))
    - name: allocatableOf
      parameters: [node]
      expression: amountsOf(node.?status.?allocatable.or(node.?status.?capacity).orValue({}))
    - name: labelFields
      description: A label that a manifest leaves unquoted is read as text, and listed in `unquoted`.
      parameters: [labels]
      expression: |
        cel.bind(unquoted, labels.keys().filter(key, string(labels[key]) != labels[key]), {
          'labels': size(unquoted) == 0 ? labels : labels.transformMap(key, value, string(value)),
          ?'unquoted': optional.ofNonZeroValue(unquoted),
        })
    - name: hardTaintsOf
      parameters: [node]
      expression: |
        node.?spec.?taints.orValue([]).map(taint, taint.effect != 'PreferNoSchedule',
          {'key': taint.key, 'effect': taint.effect, 'value': taint.?value.orValue('')})
    - name: taintFields
      description: Kubernetes' own taints come and go with a node's health or a drain, so they are kept apart.
      parameters: [taints]
      expression: |
        cel.bind(byPassing, taints.groupBy(taint, taint.key.matches(r'^node\.(cloudprovider\.)?kubernetes\.io/')), {
          'taints': byPassing[?false].orValue([]),
          ?'passingTaints': byPassing[?true],
        })
    - name: readinessOf
      description: "[true] or [false], or [] if it has no Ready condition."
      parameters: [node]
      expression: |
        node.?status.?conditions.orValue([]).map(condition, condition.?type.orValue('') == 'Ready',
          condition.?status.orValue('') in ['True', true])
    - name: healthFields
      description: Its `absence` says why it takes no pods for now, or is ''. One that is not ready has `capacity` too.
      parameters: [node, readiness]
      expression: |
        {
          ?'capacity': false in readiness ? node.status.?capacity.optMap(all, amountsOf(all)) : optional.none(),
          'ready': true in readiness,
          'absence': node.?spec.?unschedulable.orValue(false) == true ? 'cordoned'
            : false in readiness ? 'not ready'
            : '',
        }
  inputs:
    - name: nodes
      description: A heartbeat changes nothing here.
      resource: {apiVersion: v1, kind: Node}
      projection: |
        {'name': object.metadata.name, 'allocatable': allocatableOf(object)}
          .merge(labelFields(object.metadata.?labels.orValue({})))
          .merge(taintFields(hardTaintsOf(object)))
          .merge(healthFields(object, readinessOf(object)))
  variables:
    - name: anyGiven
      expression: size(inputs.nodes.pick(['name'])) > 0
