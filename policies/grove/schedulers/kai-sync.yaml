apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-kai-sync}
spec:
  description: |
    Keeps a KAI Topology for each topology, or compares with the one that it refers to. As in Grove, this goes on
    while topology-aware scheduling is off.
  imports: [grove-generation as generation, grove-kai as kai, grove-parameters as settings]
  match: {resources: [generation.topology]}
  matchConditions:
    - {name: not-being-deleted, expression: "!has(object.metadata.deletionTimestamp)"}
  inputs:
    - name: kaiTopologies
      resource: kai.kaiTopology
      projection: |
        {
          'keys': object.?spec.?levels.orValue([]).map(level, string(level.nodeLabel)),
          'generation': object.metadata.?generation.orValue(0),
          'controllers': object.metadata.?ownerReferences.orValue([]).filter(owner, owner.?controller.orValue(false)),
        }
  functions:
    - name: isThisTopology
      description: One that is read from a file has no uid.
      parameters: [owner]
      expression: |
        owner.kind == object.kind && owner.name == object.metadata.name &&
        (!has(object.metadata.uid) || owner.?uid.orValue('') == object.metadata.uid)
  variables:
    - name: keys
      expression: object.spec.levels.map(level, level.key)
    - name: reference
      expression: generation.references.map(entry, entry.scheduler == 'kai-scheduler', entry.name)[?0]
    - name: managed
      expression: "!variables.reference.hasValue()"
    - name: kaiName
      expression: variables.reference.orValue(object.?metadata.?name.orValue(''))
    - name: kai
      expression: inputs.kaiTopologies.get(variables.kaiName)
    - name: refusals
      expression: |
        kai.whyKaiRefuses(variables.keys) + variables.keys.duplicates().map(key, key + ' is repeated') +
        (size(variables.keys) == 0 ? ['there are none'] : [])
    - name: drift
      description: How the KAI Topology differs from this one, or ''.
      expression: |
        cel.bind(subject, 'KAI Topology ' + variables.kaiName,
          !inputs.kaiTopologies.served() ? "KAI's Topology CRD is not installed."
          : variables.managed && size(variables.refusals) > 0
            ? 'KAI refuses these levels: ' + variables.refusals.join('; ') + '.'
          : !variables.kai.hasValue() ? subject + ' does not exist.'
          : variables.managed && !variables.kai.value().controllers.exists(owner, isThisTopology(owner))
            ? subject + ' belongs to something else. Refer to it, or delete it.'
          : variables.kai.value().keys != variables.keys
            ? subject + ' has the levels ' + variables.kai.value().keys.join(', ') + '.'
          : '')
    - name: unusable
      expression: |
        generation.references.map(entry, !(entry.scheduler in settings.topologyAwareProfiles), entry.scheduler)
    - name: failed
      description: A referenced topology that differs is a result; a managed one that differs is a failure.
      expression: |
        kai.kaiEnabled && (!inputs.kaiTopologies.served() || variables.managed && variables.drift != '')
  outputs:
    - name: kaiTopology
      description: KAI freezes a Topology's levels, so a change means a new one.
      resource: kai.kaiTopology
      enabled: "'kai-scheduler' in params.scheduler.profiles && 'kai-scheduler' in params.scheduler.topologyAware"
      owned: true
      update: Recreate
      when: variables.managed && size(variables.refusals) == 0 && variables.kaiName != ''
      expression: |
        {'metadata': {'name': variables.kaiName}, 'spec': {'levels': variables.keys.map(key, {'nodeLabel': key})}}
    - name: schedulerTopologyStatuses
      status: |
        {'schedulerTopologyStatuses': !kai.kaiEnabled ? null : [{
          'schedulerName': 'kai-scheduler',
          generation.statusReferenceField: variables.kaiName,
          'inSync': variables.drift == '',
          ?'message': optional.ofNonZeroValue(variables.drift),
          ?'schedulerBackendTopologyObservedGeneration':
            variables.kai.optFlatMap(found, optional.ofNonZeroValue(found.generation)),
        }]}
    - name: observedGeneration
      when: has(object.metadata.generation) && !variables.failed
      status: "{'observedGeneration': object.metadata.generation}"
  conditions:
    - type: SchedulerTopologyDrift
      description: Whether the scheduler's own topology has the same node labels, in the same order.
      healthy: "False"
      when: kai.kaiEnabled || size(variables.unusable) > 0
      cases:
        - when: size(variables.unusable) > 0
          status: Unknown
          reason: TopologyNotFound
          message: ${variables.unusable} is not an enabled, topology-aware scheduler.
        - when: variables.drift == ''
          status: "False"
          reason: InSync
          message: KAI Topology ${variables.kaiName} has the same levels.
        - status: "True"
          reason: Drift
          message: ${variables.drift}
