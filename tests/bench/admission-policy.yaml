# Run unchanged by topoguard and by Kyverno's CLI.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deployment-basics}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  validations:
    - expression: object.spec.replicas <= 10
      message: at most 10 replicas are allowed
    - expression: object.spec.template.spec.containers.all(c, c.image.startsWith('registry.example.com/'))
      message: images must come from registry.example.com
    - expression: object.spec.template.spec.containers.all(c, has(c.resources.requests.memory))
      message: each container must request memory
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: deployment-basics}
spec:
  policyName: deployment-basics
  validationActions: [Deny]
