apiVersion: v1
kind: Namespace
metadata:
  name: search
  annotations: {example.com/max-replicas: "10"}
