apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: gang-fit}
spec:
  description: Gangs that could not start even with nothing else running.
  imports: [gang-placement as placement, kai-placement as kai, provided as provided]
  match: {resources: [provided.workloads]}
  rules:
    - id: gang-fits
      description: The gang's KAI queue takes it, some node can hold each pod, and the scheduler would find it a place on the empty cluster.
      severity: warning
      skip:
        when: "!placement.capacityKnown && size(kai.queueNames) == 0 || placement.ever.verdict == 'unknown'"
        reason: no Nodes in view that report their capacity
        reasonExpression: "placement.capacityKnown ? placement.ever.doubts[0] : ''"
      forEach: cause in placement.ever.causes
      message: ${cause.message}
      fieldPath: ${cause.path}
      hint: ${cause.hint}
---
apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-fit}
spec:
  description: Whether a set can start, and whether its pods run where it requires.
  imports: [gang-placement as placement, grove-sets as workload]
  match: {resources: [workload.podCliqueSet]}
  variables:
    - name: answer
      expression: "placement.readsPods ? placement.now : placement.ever"
  conditions:
    - type: TopologyUnsatisfiable
      description: Whether some gang of the set can never fit on the present nodes.
      healthy: "False"
      when: |
        params.topology.enabled && placement.capacityKnown && (placement.ever.packed || placement.ever.verdict == 'never')
      cases:
        - when: placement.ever.verdict == 'never'
          status: "True"
          reason: GangCannotFit
          message: ${placement.ever.causes.map(cause, cause.message).join('. ')}
        - when: variables.answer.verdict == 'unknown'
          status: Unknown
          reason: PlacementUnknown
          message: ${variables.answer.doubts.join('. ')}
        - when: variables.answer.verdict == 'waits'
          status: "False"
          reason: WaitingForCapacity
          message: It fits the cluster, but not what is free now. `topoguard fit` says what is in the way.
        - status: "False"
          reason: CapacitySufficient
          message: Every gang that the set needs to start has a place.
    - type: TopologyPlacementViolated
      description: Whether a gang's running pods span domains that it requires to be one.
      healthy: "False"
      when: params.topology.enabled && placement.podsInView && placement.placed.packed
      cases:
        - when: size(placement.placed.splits) > 0
          status: "True"
          reason: GangSplit
          message: ${placement.placed.splits.join('. ')}
        - when: size(placement.placed.unseen) > 0
          status: Unknown
          reason: NodesNotInView
          message: "Some of its pods are on nodes that are not in view: ${placement.placed.unseen}"
        - status: "False"
          reason: PlacementHolds
          message: The running pods of each gang share the domain that it requires.
