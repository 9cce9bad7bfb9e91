apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove-safety}
spec:
  version: 1.3.0
  supersedes:
    1.0.0: sha256:5063e293b459115ff4926b2d7321924419a1ec1175a5d43e790a24b7b0f56b82
    1.1.0: sha256:854d7586452913af551c164b8a69fcc2d7fd3a08357d0d12cd03ad888cd3f841
    1.2.0: sha256:d3df0d735c8c7d56d68f625ec58546094d52de0eacc1c70232b70ca194215f63
  engine: ">=0.1"
  description: What Grove admits today, and what then hurts later.
  uses: [grove, gang-placement]
  policies:
    - ../policies/common/lists.yaml
    - ../policies/common/nodes.yaml
    - ../policies/grove-safety
    - ../policies/workloads/fit.yaml
    - ../policies/workloads/guards.yaml
    # For a copy or archive of an earlier grove, which lacks them.
    - ../policies/grove/lib/provider.yaml
    - ../policies/grove/lib/forms.yaml
    - ../policies/grove/lib/order.yaml
    - ../policies/grove/generations/alpha.yaml
    - ../policies/retired/packing.yaml
    - ../policies/retired/scheduling.yaml
    - ../policies/retired/grove-capabilities.yaml
