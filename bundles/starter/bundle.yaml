apiVersion: topoguard.io/v1
kind: Bundle
metadata:
  name: platform
spec:
  version: 0.1.0
  description: Grove's rules, and our own.
  engine: ">=0.1"
  # Without a version, grove follows the Grove that your objects are written for. grove@3 pins one.
  extends: [grove, grove-safety, dynamo]
  policies: [policies]
