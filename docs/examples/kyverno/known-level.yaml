apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: known-level}
spec:
  rules:
    - name: known-level
      match: {any: [{resources: {kinds: [PodCliqueSet]}}]}
      validate:
        failureAction: Enforce
        message: the required level must be block, rack or host
        pattern: {spec: {template: {topologyConstraint: {pack: {required: block | rack | host}}}}}
