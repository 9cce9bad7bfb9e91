apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove-import}
spec:
  version: 1.3.0
  supersedes:
    1.0.0: sha256:697abde86a7c030ac7064c76fe62e25cdd1a125410e800c1ad570bd24dcfe1ac
    1.1.0: sha256:21416341fd8470a2ae011552418eb1465aa9ce87c04aac35891c70089f1163e8
    1.2.0: sha256:466f0f347cc9c82ae19d9b48150576ceecd2c065e17f32de833175a42f61dd06
  engine: ">=0.1"
  description: A Grove topology from a KAI or Kueue Topology, or from node labels, for `topoguard render`.
  policies:
    - ../policies/common/lists.yaml
    - ../policies/common/nodes.yaml
    - ../policies/grove/lib/parameters.yaml
    - ../policies/grove/lib/kai.yaml
    - ../policies/grove-import
    - ../policies/retired/grove-import-nodes.yaml
