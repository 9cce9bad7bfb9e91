apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove-safety}
spec:
  version: 1.1.0
  supersedes:
    1.0.0: sha256:5063e293b459115ff4926b2d7321924419a1ec1175a5d43e790a24b7b0f56b82
  engine: ">=0.1"
  description: What Grove admits today, and what then hurts later.
  uses: [grove]
  policies:
    - ../policies/common
    - ../policies/grove-safety
    - ../policies/retired/grove-capabilities.yaml
