apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {example.com/block: b1, example.com/rack: r1, kubernetes.io/hostname: gpu-1}
status:
  allocatable: {nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {example.com/block: b1, example.com/rack: r1, kubernetes.io/hostname: gpu-2}
status:
  allocatable: {nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels: {example.com/block: b1, example.com/rack: r2, kubernetes.io/hostname: gpu-3}
status:
  allocatable: {nvidia.com/gpu: "8"}
