apiVersion: topoguard.io/v1
kind: Test
metadata: {name: levels}
spec:
  bundles: [grove-safety]
  object: ../grove/fixtures/binding.yaml
  cases:
    - name: a level below the hostname
      set: &numa {"spec.levels[3]": {domain: numa, key: example.com/numa}}
      expect: {allowed: false, findings: [{rule: kai-accepts-levels, fieldPath: "spec.levels[2].key"}]}
    - name: which an update does not introduce
      set: {<<: *numa, metadata.labels: {team: platform}}
      setOld: *numa
      expect: {allowed: true, findings: [{rule: kai-accepts-levels, severity: warning}]}
    - name: which matters only to KAI
      params: {scheduler.profiles: []}
      set: *numa
      expect: {findings: []}
    - name: 16 levels
      set: &sixteen
        spec.levels: [
          {domain: l1, key: k1}, {domain: l2, key: k2}, {domain: l3, key: k3}, {domain: l4, key: k4},
          {domain: l5, key: k5}, {domain: l6, key: k6}, {domain: l7, key: k7}, {domain: l8, key: k8},
          {domain: l9, key: k9}, {domain: l10, key: k10}, {domain: l11, key: k11}, {domain: l12, key: k12},
          {domain: l13, key: k13}, {domain: l14, key: k14}, {domain: l15, key: k15}, {domain: l16, key: k16}]
      expect: {findings: []}
    - name: 17 levels
      set: {<<: *sixteen, "spec.levels[16]": {domain: l17, key: k17}}
      expect: {findings: [{rule: kai-accepts-levels, message: at most 16}]}
    - name: generation 1 sorts its levels, so the hostname is last
      bundles: [grove@1, grove-safety]
      object: ../grove/fixtures/cluster-topology.yaml
      set: {"spec.levels[3]": {domain: zone, key: example.com/zone}}
      expect: {findings: []}
    - name: upper case in a key's prefix
      set: {"spec.levels[1].key": Example.com/rack}
      expect: {findings: [level-key-is-label]}
    - name: upper case in its name
      set: {"spec.levels[1].key": example.com/Rack}
      expect: {findings: []}
---
apiVersion: topoguard.io/v1
kind: Test
metadata: {name: configured-levels}
spec:
  bundles: [grove@1, grove-safety]
  object:
    apiVersion: operator.config.grove.io/v1alpha1
    kind: OperatorConfiguration
    topologyAwareScheduling:
      enabled: true
      levels: [{domain: host, key: kubernetes.io/hostname}, {domain: rack, key: example.com/rack}]
  cases:
    - name: the operator sorts the hostname to the end
      expect: {findings: []}
    - name: unless there is a numa level
      set: {"topologyAwareScheduling.levels[1]": {domain: numa, key: example.com/numa}}
      expect: {findings: [{rule: kai-accepts-configured-levels, message: must be the last level}]}
