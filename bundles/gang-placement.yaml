apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: gang-placement}
spec:
  version: 1.1.0
  supersedes:
    1.0.0: sha256:d6e3ac0214e3ea361c8507ae8a5dd3139c5c8a2fe466d316c2f768ee3287bdfe
  engine: ">=0.1"
  description: The libraries that say whether a gang can start. It has no rules; `fit`, `tree` and `plan` always use it.
  policies: [../policies/common/nodes.yaml, ../policies/placement]
