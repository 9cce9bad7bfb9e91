# Read by every topoguard command that runs in this folder, except `test`.
bundles: [./bundle.yaml]
params:
  # Whether Grove's topology-aware scheduling is on in your cluster.
  topology.enabled: true
# What is never deployed, as in a .gitignore.
exclude: [testdata/, vendor/]
# A chart is rendered with its own values, unless it is listed here:
# charts: [{path: charts/serving, values: [values-prod.yaml], release: chat, namespace: serving}]
