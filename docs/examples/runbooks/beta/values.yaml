# The values of Grove's Helm chart.
crdInstaller:
  enabled: true
config:
  topologyAwareScheduling:
    enabled: true
