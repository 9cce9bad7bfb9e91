apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {example.com/rack: r1}}
status: {allocatable: {nvidia.com/gpu: "8", pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2, labels: {example.com/rack: r1}}
status: {allocatable: {nvidia.com/gpu: "8", pods: "110"}}
