apiVersion: v1
kind: Pod
metadata:
  name: chat-0-decode-a
  labels:
    app.kubernetes.io/managed-by: grove-operator
    app.kubernetes.io/part-of: chat
    grove.io/podcliqueset-replica-index: "0"
    grove.io/podclique: chat-0-decode
spec:
  nodeName: gpu-1
  containers: [{name: server, resources: {limits: {nvidia.com/gpu: "8"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: chat-0-decode-b
  labels:
    app.kubernetes.io/managed-by: grove-operator
    app.kubernetes.io/part-of: chat
    grove.io/podcliqueset-replica-index: "0"
    grove.io/podclique: chat-0-decode
spec:
  nodeName: gpu-2
  containers: [{name: server, resources: {limits: {nvidia.com/gpu: "8"}}}]
