# As from `kubectl get nodes -o yaml`, cut down.
---
apiVersion: v1
kind: Node
metadata: {name: gpu01, labels: {example.com/rack: r1, example.com/spine: s1}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: gpu02, labels: {example.com/rack: r1, example.com/spine: s1}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: gpu03, labels: {example.com/rack: r2, example.com/spine: s1}}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: gpu05, labels: {example.com/rack: r2, example.com/spine: s1}}
status: {conditions: [{type: Ready, status: "True"}]}
