apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: grove-upgrade}
spec:
  version: 1.2.0
  supersedes:
    1.0.0: sha256:18c5e7c530274538a9ba07f382126d7016d943372b18497c6a5632c31696f8b1
    1.1.0: sha256:501334238a9b152f778f71100492f29814f2a30434b8e2087acb1e63b250e15b
  engine: ">=0.1"
  description: What must change before or after moving to another generation of Grove, with fixes.
  parameters:
    - name: upgrade.to
      type: integer
      default: 3
      description: The generation to move to.
      validations:
        - {expression: "params.upgrade.to in [2, 3, 4]", message: "must be 2, 3 or 4"}
  # Only libraries that hold for every generation, so that it runs alone or beside any version of grove.
  policies:
    - ../policies/grove/lib/parameters.yaml
    - ../policies/grove/lib/sets.yaml
    - ../policies/grove/lib/constraints.yaml
    - ../policies/grove/lib/detection.yaml
    - ../policies/grove/lib/kai.yaml
    - ../policies/grove/lib/operator.yaml
    - ../policies/grove/lib/configuration.yaml
    - ../policies/grove/lib/evidence.yaml
    - ../policies/grove/lib/installation.yaml
    - ../policies/grove/generations/alpha.yaml
    - ../policies/grove/versions/gang-sets.yaml
    - ../policies/grove-upgrade
