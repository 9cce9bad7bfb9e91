apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-capabilities}
spec:
  description: What grove-safety asks of a copy or archive of grove 1.0, 2.0 or 3.0, which has no library of this name.
  deprecated: true
  imports: [grove-generation as generation]
  variables:
    - {name: configuresLevels, expression: generation.generation == 1}
