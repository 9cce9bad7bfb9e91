apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: cluster-api}
spec:
  version: 1.1.0
  supersedes:
    1.0.0: sha256:89e318f4114ddfec748165749eb48689e8ae42310c9441a2558ce43ab91d1c2b
  engine: ">=0.1"
  description: Cluster API managed topologies, checked at admission and against what exists.
  featureGate: ClusterManagedTopologies
  policies: [../policies/common/lists.yaml, ../policies/cluster-api]
