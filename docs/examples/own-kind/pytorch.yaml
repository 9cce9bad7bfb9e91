apiVersion: topoguard.io/v1
kind: Library
metadata: {name: pytorch-gangs}
spec:
  resources:
    - name: job
      apiVersion: kubeflow.org/v1
      kind: PyTorchJob
      scope: Namespaced
      only: "'kai.scheduler/topology' in object.metadata.?annotations.orValue({})"
  provides:
    - resource: job
      gangs: |
        {
          'label': 'the job',
          'path': 'metadata.annotations',
          'topology': {'kind': 'Topology.kai.scheduler', 'name': object.metadata.annotations['kai.scheduler/topology']},
          'required': object.metadata.annotations[?'kai.scheduler/topology-required-placement'].orValue(''),
          'podLabels': {'training.kubeflow.org/job-name': object.metadata.name},
          'parts': object.spec.pytorchReplicaSpecs.transformList(role, group, {
            'label': role,
            'podLabels': {'training.kubeflow.org/replica-type': role.lowerAscii()},
            'pods': {
              'name': role,
              'spec': group.template.spec,
              'count': group.?replicas.orValue(1),
              'minCount': group.?replicas.orValue(1),
            },
          }),
        }
