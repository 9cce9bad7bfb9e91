apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-cluster-topologies}
spec:
  description: The kind that ClusterTopologyBinding replaced. One that is left over can still be annotated and deleted.
  match:
    resources: [{apiVersion: grove.io/v1alpha1, kind: ClusterTopology, scope: Cluster}]
  rules:
    - id: topology-kind-current
      description: No object is a ClusterTopology, unless it is being deleted.
      ratchet: true
      expression: object.?metadata.?deletionTimestamp.hasValue()
      message: this version of Grove no longer has the kind ClusterTopology; its successor is ClusterTopologyBinding
      fieldPath: kind
      hint: convert it with topoguard fix -b grove-upgrade, or delete it if its binding exists
      key: ${object.?spec.orValue({})}
