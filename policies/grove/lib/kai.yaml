apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-kai}
spec:
  description: What the KAI scheduler accepts as a Topology.
  imports: [grove-parameters as settings]
  exports: [grove-parameters]
  resources:
    - {name: kaiTopology, apiVersion: kai.scheduler/v1alpha1, kind: Topology, scope: Cluster}
  functions:
    - name: kaiRefusals
      description: Why KAI would refuse these node labels as levels, and the level at fault.
      parameters: [keys]
      expression: |
        (size(keys) > 16 ? [{'level': 16, 'why': 'it takes at most 16 levels'}] : []) +
        keys.transformList(i, key, key == 'kubernetes.io/hostname' && i < size(keys) - 1,
          {'level': i, 'why': 'kubernetes.io/hostname must be the last level'})
    - name: isLabelKey
      parameters: [key]
      expression: "!format.qualifiedName().validate(key).hasValue()"
    - name: whyKaiRefuses
      parameters: [keys]
      expression: |
        kaiRefusals(keys).map(refusal, refusal.why) + keys.map(key, !isLabelKey(key), key + ' is not a label key')
  variables:
    - name: kaiEnabled
      expression: "'kai-scheduler' in settings.topologyAwareProfiles"
