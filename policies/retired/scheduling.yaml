apiVersion: topoguard.io/v1
kind: Library
metadata: {name: scheduling}
spec:
  description: What a pod requests and which nodes it may use, for policies that import it. No built-in policy does.
  deprecated: true
  imports: [cluster-nodes as cluster]
  exports: [cluster-nodes]
  functions:
    - name: amountShown
      description: Cores of cpu, and Mi or Gi of memory and storage.
      parameters: [resource, amount]
      expression: |
        resource == 'cpu' ? string(amount / 1000.0)
          : !resource.matches('^(memory|ephemeral-storage|hugepages-.*)$') || amount < 1048576.0
            ? '%.0f'.format([amount])
          : amount < 1073741824.0 ? string(math.round(amount / 1048576.0)) + 'Mi'
          : string(math.round(amount / 1073741824.0 * 100.0) / 100.0) + 'Gi'
    - name: amountsByResource
      parameters: [requestLists]
      expression: |
        requestLists.map(requests, requests.keys()).flatten().groupBy(resource, resource)
          .transformMap(resource, uses, requestLists.map(requests, requests[?resource].orValue(0.0)))
    - name: sumOf
      parameters: [requestLists]
      expression: amountsByResource(requestLists).transformMap(resource, amounts, amounts.sum())
    - name: requestsIn
      description: A limit with no request is the request.
      parameters: [resources]
      expression: cluster.amountsOf(resources.?limits.orValue({}).merge(resources.?requests.orValue({})))
    - name: peakRequests
      description: |
        Init containers run one at a time, each beside the sidecars that started before it. The pod's own request
        replaces the containers', and its limit stands in where nothing is requested.
      cached: true
      parameters: [containers, inits, own, overhead]
      expression: |
        cel.bind(running, sumOf((containers + inits.map(init, init.sidecar, init.resources)).map(r, requestsIn(r))),
        cel.bind(starting, inits.transformList(i, init,
            sumOf((inits.slice(0, i).filter(earlier, earlier.sidecar) + [init]).map(c, requestsIn(c.resources)))),
        cel.bind(peak, amountsByResource([running] + starting).transformMap(resource, amounts, amounts.max()),
        cel.bind(whole, requestsIn(own).merge(peak).merge(cluster.amountsOf(own.?requests.orValue({}))),
          sumOf([whole, cluster.amountsOf(overhead), {'pods': 1.0}])
            .transformMap(resource, amount, amount > 0.0, amount)))))
    - name: requestsOf
      parameters: [pod]
      expression: |
        peakRequests(
          pod.containers.map(container, container.?resources.orValue({})),
          pod.?initContainers.orValue([]).map(container, {
            'resources': container.?resources.orValue({}),
            'sidecar': container.?restartPolicy.orValue('') == 'Always',
          }),
          pod.?resources.orValue({}),
          pod.?overhead.orValue({}))

    - name: placementOf
      description: The parts of a pod that decide which nodes it may use.
      parameters: [pod]
      expression: |
        {
          ?'selector': pod.?nodeSelector,
          ?'terms': pod.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms,
          ?'tolerations': pod.?tolerations,
        }
    - name: isWhole
      parameters: [text]
      expression: text.matches('^[-+]?[0-9]{1,18}$')
    - name: meets
      parameters: [labels, requirement]
      expression: |
        cel.bind(values, requirement.?values.orValue([]),
          !(requirement.key in labels) ? requirement.operator in ['NotIn', 'DoesNotExist']
          : cel.bind(value, labels[requirement.key],
              requirement.operator == 'In' ? value in values
              : requirement.operator == 'NotIn' ? !(value in values)
              : requirement.operator in ['Gt', 'Lt'] && size(values) == 1 && isWhole(value) && isWhole(values[0])
                ? (requirement.operator == 'Gt' ? int(value) > int(values[0]) : int(value) < int(values[0]))
              : requirement.operator == 'Exists'))
    - name: matchesTerm
      description: An empty term matches no node.
      parameters: [node, term]
      expression: |
        cel.bind(onLabels, term.?matchExpressions.orValue([]), cel.bind(onFields, term.?matchFields.orValue([]),
          size(onLabels) + size(onFields) > 0 &&
          onLabels.all(requirement, meets(node.labels, requirement)) &&
          onFields.all(requirement, meets({'metadata.name': node.name}, requirement))))
    - name: tolerates
      parameters: [toleration, taint]
      expression: |
        toleration.?key.orValue('') in ['', taint.key] && toleration.?effect.orValue('') in ['', taint.effect] &&
        (!(toleration.?operator.orValue('') in ['', 'Equal']) || toleration.?value.orValue('') == taint.value)
    - name: mayUse
      parameters: [placement, node]
      expression: |
        (!has(placement.selector) || placement.selector.all(key, value, node.labels[?key] == optional.of(value))) &&
        (!has(placement.terms) || placement.terms.exists(term, matchesTerm(node, term))) &&
        node.taints.all(taint, placement.?tolerations.orValue([]).exists(toleration, tolerates(toleration, taint)))
