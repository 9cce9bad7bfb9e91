apiVersion: topoguard.io/v1
kind: Library
metadata: {name: slinky-nodes}
spec:
  description: For policies that import it. No built-in policy does; use slinky-hosts and cluster-nodes.
  deprecated: true
  imports: [slinky-hosts as fleet, slinky-tiers as network]
  exports: [slinky-hosts, slinky-tiers]
  inputs:
    - name: nodes
      resource: {apiVersion: v1, kind: Node}
      filter: fleet.selects(params.slinky.nodeSelector, object)
      projection: "{'name': object.metadata.name, 'ready': !params.slinky.requireReady || fleet.isReady(object)}"
    - name: nodeLabels
      resource: {apiVersion: v1, kind: Node}
      filter: fleet.selects(params.slinky.nodeSelector, object)
      projection: >-
        fleet.labelsOf(object).transformMap(key, value,
          network.fromGrove || key in params.slinky.tiers, fleet.validOrEmpty(value))
