apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-workload-immutability}
spec:
  description: What an update may not change, compared after defaulting. As in Go, empty is the same as absent.
  imports: [grove-release as release, grove-sets as workload]
  match: {resources: [workload.podCliqueSet]}
  functions:
    - name: frozenInClique
      parameters: [clique]
      expression: |
        {
          'spec.roleName': clique.written.spec.?roleName.orValue(''),
          'spec.minAvailable': clique.minAvailable,
          'spec.startsAfter': clique.written.spec.?startsAfter.orValue([]),
          'spec.podSpec.schedulerName': clique.pod.?schedulerName.orValue(''),
        }
    - name: frozenInGroup
      parameters: [group]
      expression: "{'cliqueNames': group.cliqueNames, 'minAvailable': group.minAvailable}"
    - name: frozenIn
      description: By the path below a group or clique, the values that may not change.
      parameters: [member]
      expression: |
        {
          'resourceSharing': member.written.?resourceSharing.orValue([]),
          'annotations["grove.io/mnnvl-group"]': member.written.?annotations[?'grove.io/mnnvl-group'].orValue(null),
        }.merge(has(member.pod) ? frozenInClique(member) : frozenInGroup(member))
    - name: frozenOn
      parameters: [set]
      expression: |
        {
          'spec.template.cliqueStartupType': set.spec.template.?cliqueStartupType.orValue('CliqueStartupTypeAnyOrder'),
          'spec.template.resourceClaimTemplates': set.spec.template.?resourceClaimTemplates.orValue([]),
          'spec.template.resourceSharing': set.spec.template.?resourceSharing.orValue([]),
          'metadata.annotations["grove.io/mnnvl-group"]':
            set.metadata.?annotations[?'grove.io/mnnvl-group'].orValue(null),
        }
    - name: asStored
      description: The one default that the CRD has in these fields is a device toleration's operator.
      parameters: [value]
      expression: "api.canonical(value, {'operator': 'Equal'})"
    - name: changes
      parameters: [label, prefix, old, new]
      expression: |
        old == new ? [] : new.map(field, new[field] != old[field] && asStored(new[field]) != asStored(old[field]),
          {'label': label, 'field': field, 'path': prefix + field})
    - name: formerly
      description: In a manifest from before grove@4, an omitted minAvailable may have been stored as replicas.
      parameters: [old, new]
      expression: |
        release.minimumsStartAtOne && oldObject.apiVersion == 'grove.io/v1alpha1' && has(old.pod) &&
          !has(old.written.spec.minAvailable) && new.minAvailable == old.replicas
          ? old.merge({'minAvailable': old.replicas}) : old
  variables:
    - name: stored
      expression: (workload.groupsOf(oldObject) + workload.cliquesOf(oldObject)).groupBy(member, member.label)
    - name: labels
      expression: workload.members.map(member, member.label)
  rules:
    - id: members-immutable
      description: An update adds and removes no clique or group.
      operations: [UPDATE]
      when: "!workload.keepsSpec"
      forEach: |
        label in variables.labels.filter(label, !(label in variables.stored)) +
          variables.stored.without(variables.labels).keys()
      message: "${label} cannot be ${label in variables.stored ? 'removed' : 'added'}"
      fieldPath: "spec.template.${label.startsWith('group') ? 'podCliqueScalingGroups' : 'cliques'}"
      hint: recreate the set to change its cliques or groups

    - id: clique-order-immutable
      description: Where cliques start in order or explicitly, an update does not reorder them.
      operations: [UPDATE]
      when: |
        object.spec.template.?cliqueStartupType.orValue('') in ['CliqueStartupTypeInOrder', 'CliqueStartupTypeExplicit']
      expression: |
        cel.bind(before, oldObject.spec.template.cliques.map(clique, clique.name),
          before == workload.cliqueNames || !sets.equivalent(before, workload.cliqueNames))
      message: the order of the cliques cannot be changed under ${object.spec.template.cliqueStartupType}
      fieldPath: spec.template.cliques
      hint: keep the order ${oldObject.spec.template.cliques.map(clique, clique.name)}

    - id: field-immutable
      description: >-
        An update keeps the startup type, claims, sharing and NVLink groups; each clique's roleName, minAvailable,
        startsAfter and schedulerName; and each group's cliqueNames and minAvailable.
      operations: [UPDATE]
      forEach: |
        change in changes('the set', '', frozenOn(oldObject), frozenOn(object)) + (workload.keepsSpec ? [] :
          workload.members.map(member, member.label in variables.stored, changes(member.label, member.path + '.',
            frozenIn(formerly(variables.stored[member.label][0], member)), frozenIn(member))).flatten())
      message: ${change.field} of ${change.label} cannot be changed
      fieldPath: ${change.path}
      hint: >-
        ${change.field != 'spec.minAvailable' ? 'keep the stored value'
        : 'it defaults to ' + (release.minimumsStartAtOne ? '1' : 'replicas') + ', so write out the stored value'},
        or recreate the set
