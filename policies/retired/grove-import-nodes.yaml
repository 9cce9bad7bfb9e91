apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-import-nodes}
spec:
  description: For policies that import it. No built-in policy does; use grove-import-levels and cluster-nodes.
  deprecated: true
  exports: [grove-import-levels, grove-import-domains]
  inputs:
    - name: labelled
      resource: {apiVersion: v1, kind: Node}
      projection: |
        {
          'name': object.metadata.name,
          'labels': object.metadata.?labels.orValue({}).transformMap(key, value, string(value)),
        }
