apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove}
spec:
  version: 3.3.0
  supersedes:
    3.0.0: sha256:1de3413f032d66a2a62119752f38a1c21f8a4c5249f6ecdc3cb9925bd5d74693
    3.1.0: sha256:3a92864d46984521d52fe4e903295fdb8628e4f3117ca83dc585d41e9599c95c
    3.2.0: sha256:59c7d2405531138c82ae1d3d9c55c2a5e774b7f3b95188ca9eae4bca69169313
  engine: ">=0.1"
  description: What Grove accepts and reports with ClusterTopologyBindings and pack (from alpha.10, before 0.2).
  detect:
    imports: [grove-detection as detection]
    expression: detection.detectedGeneration == 3
  policies:
    - ../policies/common/choices.yaml
    - ../policies/common/lists.yaml
    - ../policies/grove/lib
    - ../policies/grove/generations/binding.yaml
    - ../policies/grove/generations/alpha.yaml
    - ../policies/grove/versions
    - ../policies/grove/topologies
    - ../policies/grove/constraints
    - ../policies/grove/workloads
    - ../policies/grove/operator
    - ../policies/grove/schedulers
    - ../policies/grove/binding
    - ../policies/grove/pack
