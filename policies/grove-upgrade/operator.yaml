apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-upgrade-operator}
spec:
  description: The new operator drops the keys that it does not know, without an error.
  imports: [grove-configuration as configuration, grove-operator as operator]
  match: {resources: [operator.operatorConfiguration]}
  matchConditions:
    - {name: in-force, expression: "!configuration.superseded"}
  rules:
    - id: upgrade-config-stays-enabled
      description: Topology-aware scheduling is enabled under the key that the new operator reads.
      forEach: section in ['topology', 'clusterTopology'].filter(key, object[?key].?enabled.orValue(false) == true)
      expression: object.?topologyAwareScheduling.?enabled.orValue(false)
      message: the new operator ignores ${section}.enabled, so the upgrade would turn topology-aware scheduling off
      fieldPath: ${section}.enabled
      hint: "set topologyAwareScheduling: {enabled: true} in the same release as the upgrade"

    - id: upgrade-config-key
      description: The configuration has no key that the new operator ignores.
      severity: warning
      forEach: path in operator.staleKeys(object.without(['leaderElection']), params.upgrade.to)
      message: the new operator ignores ${path}, and creates no topology by itself
      fieldPath: ${path}
      hint: |
        in this order:
        1. keep the topology with your manifests: kubectl get clustertopologies.grove.io -o yaml > topologies.yaml
        2. remove ${path} in the same release as the upgrade, not before: the old operator reads it
