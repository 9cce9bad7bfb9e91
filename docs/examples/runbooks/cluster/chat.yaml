apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: chat
  labels: {kai.scheduler/queue: serving}
spec:
  replicas: 1
  template:
    topologyConstraint:
      topologyName: grove-topology
      pack: {required: rack}
    cliques:
      - name: decode
        spec:
          roleName: decode
          replicas: 2
          podSpec:
            schedulerName: kai-scheduler
            containers: [{name: server, image: example.com/decode:1, resources: {limits: {nvidia.com/gpu: 8}}}]
