apiVersion: cli.kyverno.io/v1alpha1
kind: Context
metadata: {name: cluster}
spec:
  resources:
    - apiVersion: grove.io/v1alpha1
      kind: ClusterTopologyBinding
      metadata: {name: grove-topology}
      spec:
        levels: [{domain: rack, key: example.com/rack}]
