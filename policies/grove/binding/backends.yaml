apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-backends}
spec:
  description: What each scheduler backend asks of a set.
  imports: [grove-constraints as constraints, grove-sets as workload]
  match: {resources: [workload.podCliqueSet]}
  functions:
    - name: volcanoQueueOf
      parameters: [metadata]
      expression: optional.ofNonZeroValue(metadata.?annotations[?'scheduling.grove.io/volcano-queue'].orValue(''))
  variables:
    - name: queuesInUse
      expression: |
        workload.scheduler != 'volcano' ? workload.queues : object.spec.template.cliques
          .map(clique, volcanoQueueOf(clique).or(volcanoQueueOf(object.metadata)).orValue('default')).distinct()
  rules:
    - id: kai-queue-present
      description: A set that KAI schedules names a queue, on itself or on a clique.
      when: workload.scheduler == 'kai-scheduler'
      expression: size(workload.queues) > 0
      message: the set is scheduled by KAI, but names no queue
      fieldPath: metadata.labels
      hint: add the label kai.scheduler/queue

    - id: one-queue-per-set
      description: All cliques of a set are in the same KAI or Volcano queue.
      when: workload.scheduler in ['kai-scheduler', 'volcano']
      expression: size(variables.queuesInUse) <= 1
      message: "the set names more than one queue: ${variables.queuesInUse}"
      fieldPath: spec.template.cliques
      hint: name the queue once, on the set

    - id: backend-takes-constraints
      description: The volcano and lpx-scheduler backends refuse a set with constraints.
      when: constraints.constrained
      expression: |
        !(workload.scheduler in ['volcano', 'lpx-scheduler']) || workload.scheduler in params.scheduler.topologyAware
      message: ${workload.scheduler} does not accept topology constraints
      fieldPath: ${constraints.constraints[0].path}
      hint: remove the constraints, or use ${params.scheduler.topologyAware}
