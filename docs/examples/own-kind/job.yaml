apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train
  annotations:
    kai.scheduler/topology: fabric
    kai.scheduler/topology-required-placement: rack
spec:
  pytorchReplicaSpecs:
    Worker:
      replicas: 3
      template:
        spec:
          schedulerName: kai-scheduler
          containers: [{name: pytorch, image: trainer, resources: {limits: {nvidia.com/gpu: "8"}}}]
