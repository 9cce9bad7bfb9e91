apiVersion: topoguard.io/v1
kind: Test
metadata: {name: topology-validity}
spec:
  bundles: [grove@3]
  object: ../fixtures/binding.yaml
  cases:
    - name: well-formed levels
      expect: {findings: []}
    - name: no levels
      set: {spec.levels: []}
      expect: {findings: [topology-has-levels]}
    - name: any domain of the right form
      set: {"spec.levels[0].domain": nvl-72}
      expect: {findings: []}
    - name: an upper-case domain
      set: {"spec.levels[1].domain": Rack}
      expect: {findings: [{rule: level-domain-valid, fieldPath: "spec.levels[1].domain"}]}
    - name: a domain of 64 characters
      set: {"spec.levels[1].domain": abcdefghabcdefghabcdefghabcdefghabcdefghabcdefghabcdefghabcdefgh}
      expect: {findings: [level-domain-valid]}
    - name: a key with a space
      set: {"spec.levels[1].key": example.com/my rack}
      expect: {findings: [level-key-valid]}
    - name: a repeated domain and key are reported at the repeat
      set: {"spec.levels[1]": {domain: block, key: example.com/block}}
      expect:
        findings:
          - {rule: level-domain-unique, fieldPath: "spec.levels[1].domain"}
          - {rule: level-key-unique, fieldPath: "spec.levels[1].key"}
    - name: generation 1 has fixed domains
      bundles: [grove@1]
      object: ../fixtures/cluster-topology.yaml
      set: {"spec.levels[0].domain": spine}
      expect: {findings: [{rule: level-domain-valid, hint: "region, zone"}]}
---
apiVersion: topoguard.io/v1
kind: Test
metadata: {name: default-topology}
spec:
  bundles: [grove@3]
  params: {topology.enabled: true}
  cases:
    - name: it exists
      operation: PREFLIGHT
      state: [../fixtures/binding.yaml]
      expect: {findings: []}
    - name: only the old kind exists
      operation: PREFLIGHT
      state: [../fixtures/cluster-topology.yaml]
      expect: {findings: [{rule: default-topology-exists, message: ClusterTopologyBinding grove-topology}]}
    - name: a malformed name and label
      object: ../fixtures/binding.yaml
      operation: CREATE
      set: {metadata.name: Fabric_A, metadata.labels: {team: not valid}}
      expect: {findings: [{rule: topology-metadata-valid, message: Fabric_A}, {rule: topology-metadata-valid, message: team}]}
