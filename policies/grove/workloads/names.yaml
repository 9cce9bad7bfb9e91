apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-names}
spec:
  description: The names in a set, from which Grove builds pod names.
  imports: [grove-forms as forms, grove-sets as workload, lists as lists]
  match: {resources: [workload.podCliqueSet]}
  variables:
    - name: setName
      expression: forms.nameOf(object.metadata)
    - name: roleNames
      expression: object.spec.template.cliques.map(clique, clique.spec.?roleName.orValue(''))
  functions:
    - name: lengthInPodOf
      parameters: [clique]
      expression: |
        size(variables.setName) + size(clique.name) +
        (clique.name in workload.memberships ? size(workload.memberships[clique.name][0].group.name) : 0)
  rules:
    - id: name-is-dns-subdomain
      description: The names of the set, its groups and its cliques are DNS subdomains.
      forEach: "named in [{'name': variables.setName, 'path': 'metadata'}] + workload.members"
      expression: "!format.dns1123Subdomain().validate(named.name).hasValue()"
      message: "'${named.name}' is not a valid name"
      fieldPath: ${named.path}.name
      hint: use lower-case letters, digits, hyphens and dots, starting and ending with a letter or digit

    - id: set-metadata-valid
      description: A set's labels and annotations are well-formed.
      forEach: key in forms.malformedMetadata(object.metadata)
      message: the label or annotation '${key}' is malformed
      fieldPath: >-
        ${lists.fieldPath('metadata.' + (object.metadata.?labels[?key].hasValue() ? 'labels' : 'annotations'), key)}
      hint: &labelForm >-
        a key, after any prefix/, and a label's value have at most 63 letters, digits, '-', '_' and '.',
        with a letter or digit at each end

    - id: clique-metadata-valid
      description: A clique's labels and annotations are well-formed.
      forEach: clique in workload.cliques.filter(c, has(c.written.labels) || has(c.written.annotations))
      expression: size(forms.malformedMetadata(clique.written)) == 0
      message: >-
        ${clique.label} has a malformed label or annotation: ${lists.quoted(forms.malformedMetadata(clique.written))}
      fieldPath: ${clique.path}
      hint: *labelForm

    - id: member-name-unique
      description: No two cliques, and no two groups, share a name.
      forEach: i in lists.repeatsIn(workload.members.map(member, member.label))
      message: there is already a ${workload.members[i].label}
      fieldPath: ${workload.members[i].path}.name
      hint: rename one of them

    - id: role-name-unique
      description: No two cliques share a roleName. One clique may have none.
      forEach: i in lists.repeatsIn(variables.roleNames)
      message: >-
        an earlier clique
        ${variables.roleNames[i] == '' ? 'also has no roleName' : 'already has the roleName ' + variables.roleNames[i]}
      fieldPath: spec.template.cliques[${i}].spec.roleName
      hint: give each clique a roleName of its own

    - id: name-budget
      description: The names of the set, a clique and its group have at most 45 characters together.
      forEach: clique in workload.cliques
      expression: lengthInPodOf(clique) <= 45
      message: >-
        the names of the set${clique.name in workload.memberships ? ', the group' : ''} and ${clique.label}
        have ${lengthInPodOf(clique)} characters together
      fieldPath: ${clique.path}.name
      hint: shorten them to 45 in all, so that pod names stay within 63
