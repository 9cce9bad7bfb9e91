apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-sets}
spec:
  description: A PodCliqueSet's groups and cliques, with Grove's defaults applied.
  imports: [grove-release as release]
  exports: [grove-parameters]
  resources:
    # A cluster that does not serve this version is asked for the one that it prefers.
    - name: podCliqueSet
      apiVersion: grove.io/v1beta1
      kind: PodCliqueSet
      scope: Namespaced
      reencoded: true
      # The fields of every Grove API version. Rules say which of them the one in use lacks.
      closed: true
      shape:
        metadata!: ObjectMeta
        status: {}
        spec!:
          replicas: int32
          updateStrategy: {type: string}
          template!:
            cliqueStartupType: string
            terminationDelay: string
            priorityClassName: string
            headlessServiceConfig: {publishNotReadyAddresses: boolean}
            topologyConstraint: &constraint
              topologyName: string
              packDomain: string
              # grove-safety names any other field here.
              pack: {required: string, preferred: string, "*": any}
            resourceClaimTemplates:
              - name!: string
                templateSpec!:
                  # The CRD lists no field here, not even labels.
                  metadata: empty
                  spec!:
                    devices:
                      requests:
                        - name: string
                          exactly:
                            <<: &devices
                              deviceClassName: string
                              allocationMode: string
                              count: integer
                              capacity: {requests: {"*": quantity}}
                              selectors: [{cel: {expression: string}}]
                              tolerations:
                                - {key: string, operator: string, value: string, effect: string,
                                   tolerationSeconds: integer}
                            adminAccess: boolean
                          firstAvailable: [{<<: *devices, name: string}]
                      constraints: [{requests: [string], matchAttribute: string, distinctAttribute: string}]
                      config: [{requests: [string], opaque: {driver: string, parameters: {}}}]
            resourceSharing:
              - <<: &sharing {name!: string, scope!: string, namespace: string}
                filter: {childCliqueNames: [string], childScalingGroupNames: [string]}
            podCliqueScalingGroups:
              - name!: string
                cliqueNames!: [string]
                replicas: int32
                minAvailable: int32
                scaleConfig: &scaling
                  minReplicas: int32
                  maxReplicas: int32
                  metrics:
                    - type: string
                      resource:
                        name: string
                        target: &target
                          {type: string, value: quantity, averageValue: quantity, averageUtilization: int32}
                      containerResource: {name: string, container: string, target: *target}
                      pods: &measured {metric: {name: string, selector: LabelSelector}, target: *target}
                      external: *measured
                      object: {<<: *measured, describedObject: {apiVersion: string, kind: string, name: string}}
                rollingUpdate: &rolling {maxUnavailable: int32, progressDeadline: string}
                annotations: &strings {"*": string}
                topologyConstraint: *constraint
                resourceSharing: [{<<: *sharing, filter: {childCliqueNames: [string]}}]
            cliques!:
              - name!: string
                labels: *strings
                annotations: *strings
                topologyConstraint: *constraint
                resourceSharing: [*sharing]
                rollingUpdate: *rolling
                spec!:
                  roleName: string
                  replicas: int32
                  minAvailable: int32
                  startsAfter: [string]
                  autoScalingConfig: *scaling
                  podSpec!: PodSpec
  functions:
    - name: groupsOf
      description: Each has a label for messages, a path for findings, and itself as written.
      parameters: [set]
      expression: |
        set.spec.template.?podCliqueScalingGroups.orValue([]).transformList(i, group, {
          'label': 'group ' + group.name,
          'path': 'spec.template.podCliqueScalingGroups[' + string(i) + ']',
          'written': group,
          'apiVersion': set.apiVersion,
          'name': group.name,
          'cliqueNames': group.cliqueNames,
          'replicas': group.?replicas.orValue(1),
          'minAvailable': group.?minAvailable.orValue(1),
        })
    - name: cliquesOf
      description: Before grove@4, minAvailable defaults to replicas as submitted, which may be 0.
      parameters: [set]
      expression: |
        set.spec.template.cliques.transformList(i, clique, cel.bind(submitted, clique.spec.?replicas.orValue(0), {
          'label': 'clique ' + clique.name,
          'path': 'spec.template.cliques[' + string(i) + ']',
          'written': clique,
          'apiVersion': set.apiVersion,
          'name': clique.name,
          'pod': clique.spec.podSpec,
          'replicas': submitted == 0 ? 1 : submitted,
          'minAvailable': clique.spec.?minAvailable.orValue(release.minimumsStartAtOne ? 1 : submitted),
        }))
    - name: schedulerOf
      parameters: [clique]
      expression: "clique.pod.?schedulerName.orValue('') == '' ? params.scheduler.default : clique.pod.schedulerName"
    - name: queueOf
      description: The KAI queue in some metadata, or ''.
      parameters: [metadata]
      expression: |
        cel.bind(label, metadata.?labels[?'kai.scheduler/queue'].orValue(''),
          label != '' ? label : metadata.?annotations[?'kai.scheduler/queue'].orValue(''))
  variables:
    - name: bare
      description: A rule that reads only this much of a set need not run again when its metadata changes.
      expression: "{'apiVersion': object.apiVersion, 'spec': object.spec}"
    - name: keepsSpec
      description: True for most updates that leave the spec alone.
      expression: |
        oldObject != null && oldObject.apiVersion == object.apiVersion && identical(oldObject.spec, object.spec)
    - name: groups
      expression: groupsOf(variables.bare)
    - name: cliques
      expression: cliquesOf(variables.bare)
    - name: members
      expression: variables.groups + variables.cliques
    - name: cliqueNames
      expression: variables.cliques.map(clique, clique.name)
    - name: memberships
      description: By clique name, each place where a group lists it.
      expression: |
        variables.groups.map(group, group.cliqueNames.transformList(i, name, {
          'clique': name, 'group': group, 'path': group.path + '.cliqueNames[' + string(i) + ']',
        })).flatten().groupBy(entry, entry.clique)
    - name: scheduler
      description: That of the first clique, which the others must share.
      expression: "size(variables.cliques) == 0 ? params.scheduler.default : schedulerOf(variables.cliques[0])"
    - name: queues
      description: The distinct KAI queues that the set and its cliques name.
      expression: |
        ([queueOf(object.metadata)] + object.spec.template.cliques.map(clique,
          has(clique.labels) || has(clique.annotations), queueOf(clique)))
          .filter(queue, queue != '').distinct()
