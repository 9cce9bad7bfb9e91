apiVersion: topoguard.io/v1
kind: Library
metadata: {name: slinky-members}
spec:
  description: The Nodes that are meant for Slurm.
  imports: [cluster-nodes as cluster]

  parameters:
    - name: slinky.nodeSelector
      type: map
      items: string
      default: {}
      description: Only Nodes with all these labels are considered.
    - name: slinky.requireReady
      type: boolean
      default: true
      description: Leave out Nodes that are not Ready.

  variables:
    - name: unquoted
      description: By Node, the labels that its manifest does not give as text. No API server would take them.
      expression: cluster.inputs.nodes.pick(['unquoted']).transformMap(name, node, node.unquoted)
    - name: ready
      description: By name, whether each counts as Ready. Only what is picked wakes the reconciler.
      expression: |
        cel.bind(selector, params.slinky.nodeSelector,
        cel.bind(labelled, cluster.inputs.nodes.pick('labels', selector.keys()),
          cluster.inputs.nodes.pick([params.slinky.requireReady ? 'ready' : 'name']).transformMap(name, node,
            size(selector) == 0 || labelled[?name].orValue({}) == selector &&
              !variables.unquoted[?name].orValue([]).exists(key, key in selector),
            node.?ready.orValue(true))))
