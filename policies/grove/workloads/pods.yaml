apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-pods}
spec:
  description: What Grove asks of each clique's podSpec.
  imports: [grove-parameters as settings, grove-sets as workload, lists as lists]
  match: {resources: [workload.podCliqueSet]}
  functions:
    - name: badEnvNames
      description: Those that are malformed, or repeated within one container.
      parameters: [pod]
      expression: |
        (has(pod.initContainers) ? pod.containers + pod.initContainers : pod.containers)
          .map(container, container != null && has(container.env),
          cel.bind(names, container.env.map(variable, variable.name),
            names.filter(name, !name.matches(r'^([-_a-zA-Z]|\.[-\w])[-.\w]*$')) + names.duplicates())).flatten()
    - name: repeats
      description: The keys that come twice in a list.
      parameters: [keys, path]
      expression: "lists.repeatsIn(keys).map(i, {'key': keys[i], 'path': path + '[' + string(i) + ']'})"
    - name: keysOf
      parameters: [entries, field]
      expression: "entries.map(entry, entry == null ? '' : entry[?field].orValue(''))"
    - name: repeatsInContainer
      parameters: [container, path]
      expression: |
        (!has(container.ports) ? [] : repeats(container.ports.map(port, port == null ? ''
          : string(port.?containerPort.orValue(0)) + '/' + port.?protocol.orValue('TCP')), path + '.ports')) +
        (!has(container.volumeMounts) ? []
          : repeats(keysOf(container.volumeMounts, 'mountPath'), path + '.volumeMounts'))
    - name: repeatsInList
      description: One of those that the CRD keys. Only containers have ports and mounts.
      parameters: [entries, path]
      expression: |
        repeats(keysOf(entries, 'name'), path) +
        entries.transformList(i, entry, repeatsInContainer(entry, path + '[' + string(i) + ']')).flatten()
  rules:
    - id: one-scheduler-per-set
      description: All cliques have the same scheduler. An empty name means the default profile.
      forEach: clique in workload.cliques
      expression: workload.schedulerOf(clique) == workload.scheduler
      message: ${clique.label} uses ${workload.schedulerOf(clique)}, but the first clique uses ${workload.scheduler}
      fieldPath: ${clique.path}.spec.podSpec.schedulerName
      hint: give every clique the same schedulerName

    - id: scheduler-enabled
      description: A set's scheduler is an enabled profile.
      expression: workload.scheduler in settings.profiles
      message: ${workload.scheduler} is not an enabled scheduler profile
      fieldPath: spec.template.cliques[0].spec.podSpec.schedulerName
      hint: use one of ${settings.profiles}, or add it to scheduler.profiles, in Grove's configuration or the parameter

    - id: env-names-valid
      description: Environment variables have valid names, unique within their container.
      forEach: clique in workload.cliques
      expression: size(badEnvNames(clique.pod)) == 0
      message: >-
        ${clique.label} has a malformed or repeated environment variable: ${lists.quoted(badEnvNames(clique.pod))}
      fieldPath: ${clique.path}.spec.podSpec.containers
      hint: use letters, digits, '_', '-' and '.', not starting with a digit, and each name once

    - id: pod-keys-unique
      description: >-
        No two containers or volumes share a name, and no two ports or mounts of a container a number or path.
      forEach: |
        repeat in workload.cliques.map(clique, clique.pod.transformList(field, entries,
          field in ['containers', 'initContainers', 'volumes', 'imagePullSecrets', 'resourceClaims', 'schedulingGates']
          && (size(entries) > 1 || entries.exists(one, has(one.ports) || has(one.volumeMounts))),
          repeatsInList(entries, clique.path + '.spec.podSpec.' + field)).flatten()).flatten()
      message: an earlier entry of this list is also '${repeat.key}'
      fieldPath: ${repeat.path}
      hint: change or remove one of them; the API server refuses both

    - id: no-node-name
      description: A new set leaves the choice of node to the scheduler.
      operations: [CREATE]
      forEach: clique in workload.cliques.filter(c, c.pod.?nodeName.orValue('') != '')
      message: ${clique.label} sets nodeName
      fieldPath: ${clique.path}.spec.podSpec.nodeName
      hint: use a nodeSelector

    - id: no-spread-constraints
      description: A new set has no topologySpreadConstraints, not even an empty list.
      operations: [CREATE]
      forEach: clique in workload.cliques.filter(c, has(c.pod.topologySpreadConstraints))
      message: ${clique.label} sets topologySpreadConstraints, which Grove does not support
      fieldPath: ${clique.path}.spec.podSpec.topologySpreadConstraints
      hint: remove the field; a topologyConstraint says where pods go
