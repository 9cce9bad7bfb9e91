apiVersion: topoguard.io/v1
kind: Library
metadata: {name: batch-workloads}
spec:
  description: The pod sets of a Job, a JobSet or a LeaderWorkerSet, whichever scheduler places them.
  imports: [lists as lists]
  # These only give the shapes. Each bundle matches just the objects that ask for its scheduler.
  resources:
    - name: job
      apiVersion: batch/v1
      kind: Job
      shape:
        metadata!: &metadata {labels: {"*": string}, annotations: {"*": string}}
        spec!: &job
          parallelism: int32
          completions: int32
          template!: &template {metadata: ObjectMeta, spec!: PodSpec}
    - name: jobSet
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      versions: [v1alpha1, v1alpha2]
      scope: Namespaced
      shape:
        metadata!: *metadata
        spec!:
          replicatedJobs: [{name!: string, replicas: int32, template!: {metadata: *metadata, spec!: *job}}]
    - name: leaderWorkerSet
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      versions: [v1]
      scope: Namespaced
      shape:
        metadata!: *metadata
        spec!:
          replicas: int32
          leaderWorkerTemplate!:
            size: int32
            subGroupPolicy: {subGroupSize: int32, subGroupPolicyType: string}
            leaderTemplate: *template
            workerTemplate!: *template
  functions:
    - name: wholeNumber
      description: Of an annotation, or 0 if it is not one above zero.
      parameters: [text]
      expression: "text.matches(r'^\\+?0*[0-9]{1,9}$') ? int(text.replace('+', '')) : 0"
    - name: literally
      parameters: [name]
      expression: name.replace('.', '\\.')
    - name: annotationPath
      parameters: [owner, key]
      expression: "lists.fieldPath((owner == '' ? '' : owner + '.') + 'metadata.annotations', key)"
    - name: podsOfJob
      parameters: [spec]
      expression: math.greatest([spec.?parallelism.orValue(1), ?spec.?completions].min(), 0)
    - name: podSet
      parameters: [name, label, template, path, count, podLabels]
      expression: |
        {
          'name': name, 'label': label, 'path': path, 'count': count, 'podLabels': podLabels, 'spec': template.spec,
          'labels': template.?metadata.?labels.orValue({}), 'annotations': template.?metadata.?annotations.orValue({}),
        }
    - name: leaf
      description: So many pods of the set, as a part of a gang.
      parameters: [set, count, minCount]
      expression: |
        {
          'label': set.label, 'path': set.path, 'podLabels': set.podLabels,
          'pods': {
            'name': set.name, 'spec': set.spec, 'path': set.path + '.spec', 'annotations': set.annotations,
            'count': count, 'minCount': minCount,
          },
        }
    - name: subgroups
      description: |
        One replica of a LeaderWorkerSet, cut into runs of `each` pods that have the fields of `packed`. The leader joins
        the first run, on top of its size where the workers alone fill whole runs.
      parameters: [sets, each, packed]
      expression: |
        cel.bind(workers, sets.last().value(),
        cel.bind(leader, leaf(sets[0].merge({'podLabels': {variables.workerIndex: '0'}}), 1, 1),
        cel.bind(first, variables.leaderExcluded ? 0 : math.least((variables.size - 1) % each == 0 ? each : each - 1, variables.size - 1),
        cel.bind(rest, variables.size - 1 - first,
          [variables.leaderExcluded ? leader : packed.merge({
            'podLabels': {variables.workerIndex: lists.range(math.least(first, 999) + 1).map(i, string(i)).join('|')},
            'parts': [leader, leaf(workers, first, first)],
          })] + [[rest / each, each], [1, rest % each]].map(run, run[0] * run[1] > 0,
            packed.merge({'copies': run[0], 'minCopies': run[0], 'parts': [leaf(workers, run[1], run[1])]}))))))
  variables:
    - {name: workerIndex, expression: "'leaderworkerset.sigs.k8s.io/worker-index'"}
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: size
      description: Of each replica of a LeaderWorkerSet.
      expression: math.greatest(object.spec.leaderWorkerTemplate.?size.orValue(1), 1)
    - name: subGroupSize
      expression: object.spec.leaderWorkerTemplate.?subGroupPolicy.?subGroupSize.orValue(0)
    - name: leaderExcluded
      expression: object.spec.leaderWorkerTemplate.?subGroupPolicy.?subGroupPolicyType.orValue('') == 'LeaderExcluded'
    - name: replicas
      expression: "object.kind == 'LeaderWorkerSet' ? math.greatest(object.spec.?replicas.orValue(1), 0) : 1"
    - name: podSets
      description: A JobSet's also have the number of their `jobs`, the pods of each, and the Job's own annotations.
      expression: |
        object.kind == 'Job' ? [podSet('main', 'the Job', object.spec.template, 'spec.template', podsOfJob(object.spec), {})]
        : object.kind == 'JobSet' ? lists.itemsOf(object.spec.?replicatedJobs.orValue([]), 'spec.replicatedJobs').map(item,
            cel.bind(job, item.value.template, cel.bind(jobs, math.greatest(item.value.?replicas.orValue(1), 0),
              podSet(item.value.name, 'job ' + item.value.name, job.spec.template, item.path + '.template.spec.template',
                jobs * podsOfJob(job.spec), {'jobset.sigs.k8s.io/replicatedjob-name': literally(item.value.name)}
              ).merge({
                'jobs': jobs, 'perJob': podsOfJob(job.spec), 'jobPath': item.path + '.template',
                'jobAnnotations': job.?metadata.?annotations.orValue({}),
              }))))
        : cel.bind(group, object.spec.leaderWorkerTemplate, cel.bind(path, 'spec.leaderWorkerTemplate.', has(group.leaderTemplate) ? [
            podSet('leader', 'the leader', group.leaderTemplate, path + 'leaderTemplate', 1, {variables.workerIndex: '0'}),
            podSet('worker', 'the worker template', group.workerTemplate, path + 'workerTemplate', variables.size - 1, {}),
          ] : [podSet('worker', 'the worker template', group.workerTemplate, path + 'workerTemplate', variables.size, {})]))
    - name: whole
      description: The fields of the root of its gang.
      expression: |
        {
          'label': object.kind == 'LeaderWorkerSet' ? 'each replica' : 'the ' + object.kind,
          'podLabels': {
            {
              'Job': 'batch.kubernetes.io/job-name',
              'JobSet': 'jobset.sigs.k8s.io/jobset-name',
              'LeaderWorkerSet': 'leaderworkerset.sigs.k8s.io/name',
            }[object.kind]: literally(object.metadata.?name.orValue('')),
          },
          'copies': variables.replicas,
          'minCopies': math.least(variables.replicas, 1),
          'copyLabels': object.kind == 'LeaderWorkerSet' ? ['leaderworkerset.sigs.k8s.io/group-index'] : [],
        }
