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
        (pod.containers + pod.?initContainers.orValue([])).map(container, has(container.env),
          cel.bind(names, container.env.map(variable, variable.name),
            names.filter(name, !name.matches(r'^([-_a-zA-Z]|\.[-\w])[-.\w]*$')) + names.duplicates())).flatten()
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
      hint: use one of ${settings.profiles}, or add it to the parameter scheduler.profiles

    - id: env-names-valid
      description: Environment variables have valid names, unique within their container.
      forEach: clique in workload.cliques
      expression: size(badEnvNames(clique.pod)) == 0
      message: >-
        ${clique.label} has a malformed or repeated environment variable: ${lists.quoted(badEnvNames(clique.pod))}
      fieldPath: ${clique.path}.spec.podSpec.containers
      hint: use letters, digits, '_', '-' and '.', not starting with a digit, and each name once

    - id: no-node-name
      description: A new set leaves the choice of node to the scheduler.
      operations: [CREATE]
      forEach: clique in workload.cliques.filter(c, c.pod.?nodeName.orValue('') != '')
      message: ${clique.label} sets nodeName
      fieldPath: ${clique.path}.spec.podSpec.nodeName
      hint: use a nodeSelector

    - id: no-spread-constraints
      description: A new set has no topologySpreadConstraints.
      operations: [CREATE]
      forEach: clique in workload.cliques.filter(c, size(c.pod.?topologySpreadConstraints.orValue([])) > 0)
      message: ${clique.label} sets topologySpreadConstraints, which Grove does not support
      fieldPath: ${clique.path}.spec.podSpec.topologySpreadConstraints
      hint: remove them; a topologyConstraint says where pods go
