apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: training}
spec:
  topology:
    classRef: {name: gpu}
    version: v1.34.0
    workers:
      machineDeployments:
        - {name: a100, class: gpu-workers, replicas: 4}
