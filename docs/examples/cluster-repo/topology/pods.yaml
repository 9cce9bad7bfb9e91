# As from `kubectl get pods -A -o yaml`, cut down.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata:
      name: summarize-0-decode-a
      namespace: serving
      labels:
        app.kubernetes.io/managed-by: grove-operator
        app.kubernetes.io/part-of: summarize
        grove.io/podcliqueset-replica-index: "0"
        grove.io/podclique: summarize-0-decode
        grove.io/podgang: summarize-0
    spec:
      nodeName: gpu-3
      containers: [{name: engine, resources: {limits: {nvidia.com/gpu: "8"}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: summarize-0-decode-b
      namespace: serving
      labels:
        app.kubernetes.io/managed-by: grove-operator
        app.kubernetes.io/part-of: summarize
        grove.io/podcliqueset-replica-index: "0"
        grove.io/podclique: summarize-0-decode
        grove.io/podgang: summarize-0
    spec:
      nodeName: gpu-4
      containers: [{name: engine, resources: {limits: {nvidia.com/gpu: "8"}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata: {name: notebook, namespace: research}
    spec:
      nodeName: gpu-1
      containers: [{name: jupyter, resources: {limits: {nvidia.com/gpu: "2"}}}]
    status: {phase: Running}
