bundles:
- grove@3.0.0
- grove-safety@1.0.0
params:
  topology.enabled: true
