apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: slinky}
spec:
  description: Keeps Slurm's topology file true, and gives a reason for each Node that it leaves out.
  imports: [slinky-hosts as fleet, slinky-members as members, slinky-tiers as network]

  parameters:
    - name: slinky.missingLabels
      type: string
      default: exclude
      description: >-
        What a missing or invalid tier label does. exclude leaves the Node out; fallback puts it under
        slinky.fallbackSwitch; fail keeps the last good file.
      validations:
        - {expression: "params.slinky.missingLabels in ['exclude', 'fallback', 'fail']", message: "use exclude, fallback or fail"}
    - name: slinky.fallbackSwitch
      type: string
      default: no-topology
      description: The switch or block for Nodes with missing labels.
      validations:
        - expression: slurm.isName(params.slinky.fallbackSwitch) && params.slinky.fallbackSwitch.size() <= 64
          message: use at most 64 letters, digits, '-', '_' and '.'
    - name: slinky.format
      type: string
      default: tree
      description: tree or block, for a topology.conf and the plugin of that name; or yaml, for a topology.yaml.
      validations:
        - {expression: "params.slinky.format in ['tree', 'block', 'yaml']", message: "use tree, block or yaml"}
    - name: slinky.yamlTopologies
      type: list
      items: string
      default: [tree]
      description: What a topology.yaml holds, of tree, block and flat. The first is the cluster's default.
      validations:
        - expression: >-
            cel.bind(kinds, params.slinky.yamlTopologies, sets.intersects(kinds, ['tree', 'block'])
              && sets.contains(['tree', 'block', 'flat'], kinds) && kinds.duplicates() == [])
          message: list tree, block or both, and flat if wanted, each once
    - name: slinky.blockSizes
      type: list
      items: integer
      default: []
      description: Slurm's BlockSizes. If empty, the size of the smallest block, doubled while there are blocks to pair.
      validations:
        - expression: slurm.isBlockSizes(params.slinky.blockSizes)
          message: each size must be the one before times a power of two, from 1 or more up to 32768 times the first
    - name: slinky.configMap.namespace
      type: string
      default: slurm
      description: The namespace of the ConfigMap.
      validations:
        - {expression: "!format.dns1123Label().validate(params.slinky.configMap.namespace).hasValue()", message: give a namespace's name}
    - name: slinky.configMap.name
      type: string
      default: slurm-topology
      description: The name of the ConfigMap.
      validations:
        - {expression: "!format.dns1123Subdomain().validate(params.slinky.configMap.name).hasValue()", message: give a ConfigMap's name}
    - name: slinky.configMap.key
      type: string
      default: ""
      description: The one key that is kept true. If empty, topology.conf or topology.yaml, as the format needs.
      validations:
        - expression: params.slinky.configMap.key.matches('^([.]?[-_A-Za-z0-9][-._A-Za-z0-9]{0,251})?$')
          message: give a file name

  variables:
    - name: mode
      expression: params.slinky.missingLabels
    - name: slurmNodes
      description: The Nodes whose labels matter.
      expression: fleet.readyNodes.filter(node, node.slurmNames != [])
    - name: eligible
      description: A Node with a bad label is given no labels, which leaves it unplaced in the graph.
      expression: >-
        fleet.hosts
          .filter(host, slurm.isName(host.name) && fleet.hostsByName[host.name].size() == 1)
          .filter(host, host.node.badTiers == [] || variables.mode == 'fallback')
          .map(host, {'name': host.name, 'labels': host.node.badTiers == [] ? host.node.labels : {}})
    - name: publishable
      expression: >-
        network.tiers != [] && variables.eligible != []
        && (variables.mode != 'fail' || variables.slurmNodes.all(node, node.badTiers == []))
    - name: file
      expression: >-
        cel.bind(graph, topology.graph(variables.eligible, network.tiers),
        cel.bind(options, {'unplaced': params.slinky.fallbackSwitch, 'blockSizes': params.slinky.blockSizes},
          params.slinky.format == 'tree' ? slurm.treeConf(graph, options)
          : params.slinky.format == 'block' ? slurm.blockConf(graph, options)
          : slurm.topologyYaml(graph, params.slinky.yamlTopologies, options)))
    - name: key
      expression: >-
        params.slinky.configMap.key != '' ? params.slinky.configMap.key
        : params.slinky.format == 'yaml' ? 'topology.yaml' : 'topology.conf'

  functions:
    - name: labelFaults
      parameters: [node]
      expression: "node.badTiers.map(key, 'label ' + key + (key in node.labels ? ' is empty or invalid' : ' is missing'))"

  rules:
    - id: slinky-grove-topology
      description: The named Grove topology exists, and has a level that can be a switch.
      when: network.fromGrove
      expression: network.tiers != []
      message: >-
        Grove topology ${params.slinky.grove.topology}
        ${network.groveKeys.hasValue() ? 'has no level that can be a switch' : 'does not exist'}, so no file is written
      hint: check slinky.grove.topology and slinky.grove.skipLevels

    - id: slinky-node-ready
      description: A Node that is not Ready is left out.
      severity: warning
      forEach: name in members.ready
      expression: members.ready[name]
      message: "Node ${name} is left out: it is not Ready"
      hint: to keep such Nodes in the file, set slinky.requireReady to false

    - id: slinky-node-runs-slurmd
      description: When names come from pods, a Node without one is left out.
      severity: info
      when: params.slinky.nodeNames == 'pods'
      forEach: node in fleet.readyNodes
      expression: node.slurmNames != []
      message: "Node ${node.name} is left out: it has no Ready slurmd pod with a Slurm name"
      hint: check slinky.pods, or narrow slinky.nodeSelector

    - id: slinky-name-valid
      description: A name that Slurm would misread is left out.
      severity: warning
      forEach: host in fleet.hosts
      expression: slurm.isName(host.name)
      message: "Node ${host.node.name} is left out: Slurm cannot use the name '${host.name}'"
      hint: a name holds only letters, digits, '-', '_' and '.', and ends in fewer than 20 digits

    - id: slinky-name-unique
      description: A Slurm name that two Nodes claim is left out, since its place is not known.
      severity: warning
      when: params.slinky.nodeNames == 'pods'
      forEach: host in fleet.hosts
      expression: fleet.hostsByName[host.name].size() == 1
      message: "Node ${host.node.name} is left out: a slurmd pod on another Node is also called '${host.name}'"
      hint: give each slurmd pod a Slurm name of its own

    - id: slinky-node-labelled
      description: A Node needs every tier's label to have a place.
      severity: warning
      when: variables.mode != 'fail'
      forEach: node in variables.slurmNodes
      expression: node.badTiers == []
      message: >-
        Node ${node.name} is ${variables.mode == 'fallback' ? 'under ' + params.slinky.fallbackSwitch : 'left out'}:
        ${labelFaults(node)}
      hint: &label label the Node, or narrow slinky.nodeSelector

    - id: slinky-all-nodes-labelled
      description: With slinky.missingLabels set to fail, one Node without a place stops the file from changing.
      when: variables.mode == 'fail'
      forEach: node in variables.slurmNodes
      expression: node.badTiers == []
      message: "Node ${node.name} has no place, so no file is written: ${labelFaults(node)}"
      hint: *label

    - id: slinky-has-switches
      description: A file without switches stops slurmctld, so it is never written.
      when: network.tiers != []
      expression: variables.eligible != []
      message: no Node is eligible, so no file is written
      hint: a Node must match slinky.nodeSelector, be Ready, and have the labels of slinky.tiers (${network.tiers})

  outputs:
    - name: topologyFile
      resource: {apiVersion: v1, kind: ConfigMap}
      namespace: ${params.slinky.configMap.namespace}
      objectName: ${params.slinky.configMap.name}
      when: variables.publishable
      expression: "{'metadata': {'name': params.slinky.configMap.name}, 'data': {variables.key: variables.file}}"
