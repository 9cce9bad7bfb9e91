apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove}
spec:
  version: 1.3.0
  supersedes:
    1.0.0: sha256:db3f965946120fe19159ec18e07c43c20646c183fafe20b8f129cd75ffe8a759
    1.1.0: sha256:00178b1e5ba7be8acfe372899e41fdafe7f41b84ec5f3bfb559674bb383ceee1
    1.2.0: sha256:e7f5ef32bb6d90a33adb678ae0d7bee0e1bcd74b7ff50f1bdabd949ae3e22c94
  engine: ">=0.1"
  description: What Grove accepts and reports with one ClusterTopology, written by the operator (up to alpha.8).
  detect:
    imports: [grove-detection as detection]
    expression: detection.detectedGeneration == 1
  policies:
    - ../policies/common/choices.yaml
    - ../policies/common/lists.yaml
    - ../policies/grove/lib
    - ../policies/grove/generations/single.yaml
    - ../policies/grove/generations/alpha.yaml
    - ../policies/grove/versions
    - ../policies/grove/topologies
    - ../policies/grove/constraints
    - ../policies/grove/workloads
    - ../policies/grove/operator
