apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-constraint-immutability}
spec:
  description: Constraints are compared as written, so spelling out an inherited name is a change.
  imports:
    - grove-capabilities as grove
    - grove-constraints as constraints
    - grove-release as release
    - grove-sets as workload
  match: {resources: [workload.podCliqueSet]}
  matchConditions:
    - {name: changes-the-spec, expression: "!workload.keepsSpec"}
  variables:
    - name: stored
      expression: "constraints.oldConstraints.groupBy(c, c.label).transformMap(label, found, found[0])"
  functions:
    - name: isUnchanged
      description: Fields that the Grove API version's CRD prunes do not count.
      parameters: [old, new]
      expression: |
        (release.convertsPackDomain || old.packDomain == new.packDomain) &&
        (!grove.namesTopologies || old.ownName == new.ownName) &&
        (!grove.hasPack || old.required == new.required && old.preferred == new.preferred)
    - name: isRepair
      parameters: [old, new]
      expression: |
        constraints.needsRepair && old.ownName == '' && new.ownName != '' && (release.convertsPackDomain
          ? old.required != '' && new.required == old.required && new.preferred == old.preferred
          : old.packDomain != '' && new.packDomain == old.packDomain)
    - name: isMigration
      parameters: [old, new]
      expression: |
        grove.hasPack && old.packDomain != '' && new.packDomain == '' &&
        new.required == old.packDomain && new.ownName == old.ownName && new.preferred == old.preferred
    - name: onlyNamesTheSet
      description: grove@2 repairs a set that has no constraint of its own by giving it just the name.
      parameters: [new]
      expression: |
        grove.takesNameAlone && constraints.needsRepair && new.label == 'the set' && new.packDomain == ''
  rules:
    - id: constraint-not-added
      description: An update adds no constraint.
      operations: [UPDATE]
      forEach: constraint in constraints.constraints
      expression: constraint.label in variables.stored || onlyNamesTheSet(constraint)
      message: a constraint cannot be added to ${constraint.label}
      fieldPath: ${constraint.path}
      hint: recreate the set to change its constraints, by renaming it or by deleting it first

    - id: constraint-not-removed
      description: An update removes no constraint.
      operations: [UPDATE]
      forEach: label in variables.stored.without(constraints.constraints.map(c, c.label))
      message: the constraint on ${label} cannot be removed
      fieldPath: ${variables.stored[label].path}
      hint: recreate the set to change its constraints, by renaming it or by deleting it first

    - id: constraint-not-changed
      description: An update changes no constraint, but to add a missing name or to move packDomain to pack.required.
      operations: [UPDATE]
      forEach: new in constraints.constraints.filter(c, c.label in variables.stored)
      expression: |
        cel.bind(old, variables.stored[new.label], isUnchanged(old, new) || isRepair(old, new) || isMigration(old, new))
      message: the constraint on ${new.label} cannot be changed from ${variables.stored[new.label].written}
      fieldPath: ${new.path}
      hint: >-
        ${constraints.needsRepair && grove.hasPack && !release.convertsPackDomain &&
        new.required == variables.stored[new.label].packDomain
        ? 'add topologyName in one update, and move packDomain to pack.required in the next'
        : 'recreate the set to change its constraints, by renaming it or by deleting it first'}
