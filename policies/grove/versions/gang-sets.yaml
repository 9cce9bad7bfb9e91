apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-gang-sets}
spec:
  description: The kind that PodCliqueSet replaced.
  match:
    resources: [{apiVersion: grove.io/v1alpha1, kind: PodGangSet, scope: Namespaced}]
  rules:
    - id: workload-kind-current
      description: No object is a PodGangSet, unless it is being deleted.
      ratchet: true
      expression: object.?metadata.?deletionTimestamp.hasValue()
      message: Grove no longer has the kind PodGangSet; its successor is PodCliqueSet
      fieldPath: kind
      hint: "write kind: PodCliqueSet, and check it again"
      key: ${object.?spec.orValue({})}
