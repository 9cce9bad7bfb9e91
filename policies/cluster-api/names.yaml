apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: capi-names}
spec:
  description: The names in a Cluster or a ClusterClass are filled in, and can be used.
  imports: [capi-model as model]
  match: {resources: [model.cluster, model.clusterClass]}

  variables:
    - name: unrendered
      description: Only these, since a script in a variable may well hold such text.
      expression: >-
        cel.bind(topology, object.?spec.topology.orValue({}), {
          ?'metadata.name': object.metadata.?name,
          ?'metadata.namespace': object.metadata.?namespace,
          ?'spec.topology.version': topology.?version,
          ?'spec.topology.class': topology.?class,
          ?'spec.topology.classNamespace': topology.?classNamespace,
          ?'spec.topology.classRef.name': topology.?classRef.name,
          ?'spec.topology.classRef.namespace': topology.?classRef.namespace
        }.transformMap(path, text, text.matches('[$][{]'), text))

  rules:
    - id: capi-template-rendered
      description: No variable of a clusterctl template is left in a name or in the version.
      forEach: path in variables.unrendered
      expression: "false"
      message: "this is an unrendered clusterctl template: ${path} is ${variables.unrendered[path]}"
      fieldPath: ${path}
      hint: check the output of clusterctl generate

    - id: capi-cluster-name-valid
      description: A Cluster's name becomes a label value.
      when: object.kind == 'Cluster' && has(object.metadata.name) && !('metadata.name' in variables.unrendered)
      expression: "!format.labelValue().validate(object.metadata.name).hasValue()"
      message: the name, which has ${size(object.metadata.name)} characters, cannot be a label value
      fieldPath: metadata.name
      hint: use at most 63 letters, digits, '-' and '.', with a letter or digit at each end
