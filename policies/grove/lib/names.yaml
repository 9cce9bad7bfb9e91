apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-topology-names}
spec:
  description: The topologies that a workload can name.
  imports: [grove-generation as generation, grove-topologies as topology]
  inputs:
    - {name: names, resource: generation.topology, projection: object.metadata.name}
  variables:
    - name: existing
      description: Generation 1 has its topology in Grove's configuration, with or without an object.
      expression: (inputs.names.list() + [params.topology.name]).distinct().filter(name, topology.topologyExists(name))
