apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: gang-fit}
spec:
  description: Gangs that could not start even with nothing else running, or that are not kept together.
  imports:
    - cluster-nodes as cluster
    - described as described
    - gang-placement as placement
    - gang-waiting as waiting
    - nvlink-parts as nvlink
    - provided as provided
    - provided-users as users
    - schedulers as schedulers
  match: {resources: [provided.workloads]}
  matchConditions:
    - {name: not-part-of-another-workload, expression: "object == null || users.owner == ''"}
  variables:
    - name: queuesKnown
      description: Whether any queues are in view that can refuse a gang with no Nodes to go by.
      expression: schedulers.anyQueueKnown || provided.anyDivided
    - name: mayTell
      expression: |
        placement.capacityKnown || variables.queuesKnown || nvlink.mayClaim ||
        described.isKnown && provided.gangs.exists(gang, has(gang.admission) || size(gang.?refusals.orValue([])) > 0)
    - name: runs
      description: Then only a change of its queue is news.
      expression: has(object.status) && provided.gangs.exists(gang, gang.?runs.orValue(false))
    - name: hasCondition
      expression: provided.gangs.exists(gang, gang.?hasSplitCondition.orValue(false)) && placement.ever.packed
    - name: splits
      description: One that breaks a required level too is told as that.
      expression: |
        size(nvlink.splits) == 0 || request.operation != 'AUDIT' || size(placement.placed.splits) > 0
          ? [] : nvlink.splits
    - name: linked
      description: A kind's own rule, a doubt about its constraints, or a split that has happened comes first.
      expression: |
        nvlink.linked.filter(part, !variables.splits.exists(split, split.label == part.label) &&
          !provided.gangs.exists(gang, gang.?hasLinkRule.orValue(false) || size(gang.?doubts.orValue([])) > 0))
  rules:
    - id: gang-fits
      description: >-
        The gang's queue takes it, some node can hold each pod,
        and the scheduler would find it a place on the empty cluster.
      severity: warning
      skip:
        when: "!variables.mayTell || placement.ever.verdict == 'unknown'"
        reason: no Nodes were given
        hint: use --state or --live
        reasonExpression: |
          placement.capacityKnown ? placement.ever.doubts[0] : cluster.anyGiven ? 'no Node reports its capacity' : ''
      forEach: |
        cause in placement.ever.causes.filter(each, !each.isReported && (each.gate == 'queue' || !variables.runs))
      message: ${cause.message}
      fieldPath: ${cause.path}
      hint: ${cause.hint}

    - id: gang-waits
      description: Why a workload waits for room or quota, and what would start it. Some kinds have a condition instead.
      severity: info
      operations: [AUDIT]
      when: placement.podsInView && placement.capacityKnown && !variables.runs && !variables.hasCondition
      forEach: gang in waiting.gangs.filter(each, !each.isHeld)
      key: ${gang.cause}
      event: WaitingForCapacity
      message: ${gang.message}

    - id: gang-stays-together
      description: Running pods share the domain that their gang requires. Some kinds have a condition for this instead.
      severity: warning
      operations: [AUDIT]
      when: "!provided.gangs.exists(gang, gang.?hasSplitCondition.orValue(false)) && placement.podsInView"
      forEach: split in placement.placed.splits
      message: ${split}
      hint: restart those pods together, so that they are placed again

    - id: nvlink-in-one-clique
      description: Something keeps the pods that claim a ComputeDomain in one NVLink clique.
      severity: warning
      when: nvlink.mayClaim
      skip:
        when: |
          variables.linked.exists(part, part.verdict == 'unknown') &&
          !variables.linked.exists(part, part.verdict == 'loose')
        reason: no Nodes were given
        hint: use --state or --live
        reasonExpression: |
          cluster.anyGiven ? 'no Node shows whether the required level lies within one nvidia.com/gpu.clique' : ''
      forEach: part in variables.linked
      expression: part.verdict != 'loose'
      message: ${part.label} uses NVLink across ${part.pods} nodes, but nothing keeps them in one nvidia.com/gpu.clique
      fieldPath: ${part.path}
      hint: require a level with that label, or a pod affinity on it; a ComputeDomain places nothing

    - id: nvlink-stays-together
      description: Running pods that claim a ComputeDomain are in one NVLink clique.
      severity: warning
      operations: [AUDIT]
      when: nvlink.mayClaim && placement.podsInView
      forEach: split in variables.splits
      message: ${split.copy} uses NVLink, which works only within one clique, but has ${split.places}
      hint: keep them in one nvidia.com/gpu.clique, and restart them together
