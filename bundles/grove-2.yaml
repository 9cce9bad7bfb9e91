apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove}
spec:
  version: 2.3.0
  supersedes:
    2.0.0: sha256:ff5daa7fc75a06ffff0eea411db3b4a464cc94443e29bc62bb95c643709a71ed
    2.1.0: sha256:ab96f130662f531a2919e828dc0960787453e3fd91717ce9189c58ac12a9a308
    2.2.0: sha256:c21789c84f26ccd20602503cea30192381aacaf2218b8cacbb6481c0d30c43c4
  engine: ">=0.1"
  description: What Grove accepts and reports with many ClusterTopologies, by the API published for them.
  detect:
    imports: [grove-detection as detection]
    expression: detection.detectedGeneration == 2
  policies:
    - ../policies/common/choices.yaml
    - ../policies/common/lists.yaml
    - ../policies/grove/lib
    - ../policies/grove/generations/multi.yaml
    - ../policies/grove/generations/alpha.yaml
    - ../policies/grove/versions
    - ../policies/grove/topologies
    - ../policies/grove/constraints
    - ../policies/grove/workloads
    - ../policies/grove/operator
    - ../policies/grove/schedulers
