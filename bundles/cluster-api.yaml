apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: cluster-api}
spec:
  version: 1.3.0
  supersedes:
    1.0.0: sha256:89e318f4114ddfec748165749eb48689e8ae42310c9441a2558ce43ab91d1c2b
    1.1.0: sha256:7e6c50000c4bbf004e38af8688c9a085f9c91db979a2d21befbe106476516478
    1.2.0: sha256:0140b95715a13f96f329a5f93b0ffee6c934cf48f2a6cb297235a73828ed8eeb
  engine: ">=0.1"
  description: Cluster API managed topologies, checked at admission and against what exists.
  featureGate: ClusterManagedTopologies
  policies: [../policies/common/lists.yaml, ../policies/cluster-api]
