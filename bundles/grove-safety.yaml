apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove-safety}
spec:
  version: 1.2.0
  supersedes:
    1.0.0: sha256:5063e293b459115ff4926b2d7321924419a1ec1175a5d43e790a24b7b0f56b82
    1.1.0: sha256:854d7586452913af551c164b8a69fcc2d7fd3a08357d0d12cd03ad888cd3f841
  engine: ">=0.1"
  description: What Grove admits today, and what then hurts later.
  uses: [grove, gang-placement]
  policies:
    - ../policies/common
    - ../policies/grove-safety
    # For a copy or archive of grove x.0.0, which provides no gangs.
    - ../policies/grove/lib/provider.yaml
    - ../policies/retired/packing.yaml
    - ../policies/retired/scheduling.yaml
    - ../policies/retired/grove-capabilities.yaml
