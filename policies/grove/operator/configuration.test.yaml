apiVersion: topoguard.io/v1
kind: Test
metadata: {name: operator-configuration}
spec:
  bundles: [grove@1]
  object:
    apiVersion: operator.config.grove.io/v1alpha1
    kind: OperatorConfiguration
    topologyAwareScheduling:
      enabled: true
      levels: [{domain: rack, key: example.com/rack}, {domain: host, key: kubernetes.io/hostname}]
    scheduler: {defaultProfileName: kai-scheduler, profiles: [{name: kai-scheduler}]}
  cases:
    - name: levels belong here in generation 1
      expect: {findings: []}
    - name: and are stale afterwards
      bundles: [grove@3]
      expect: {allowed: true, findings: [{rule: config-key-current, fieldPath: topologyAwareScheduling.levels}]}
    - name: enabled with no levels
      set: {topologyAwareScheduling.levels: null}
      expect: {findings: [config-has-levels]}
    - name: disabled with no levels
      set: {topologyAwareScheduling: {enabled: false}}
      expect: {findings: []}
    - name: a free-form domain
      set: {"topologyAwareScheduling.levels[0].domain": spine}
      expect: {findings: [config-domain-known]}
    - name: a repeated key
      set: {"topologyAwareScheduling.levels[1].key": example.com/rack}
      expect: {findings: [{rule: config-levels-unique, fieldPath: "topologyAwareScheduling.levels[1].key"}]}
    - name: the first shape, with its default name
      set: {clusterTopology: {enabled: true}}
      expect: {findings: [config-key-current]}
    - name: the first shape, with a blank name
      set: {clusterTopology: {enabled: true, name: " "}}
      expect: {findings: [config-key-current, config-topology-named]}
    - name: the second shape, with a bad level
      set: {clusterTopology: {enabled: true, levels: [{domain: spine, key: s}]}}
      expect: {findings: [config-key-current, config-domain-known]}
    - name: a backend of a later generation, and a repeated one
      set: {scheduler.profiles: [{name: kai-scheduler}, {name: volcano}, {name: kai-scheduler}]}
      expect: {findings: [config-profile-valid, config-profile-valid]}
    - name: a default that is not listed
      set: {scheduler.profiles: []}
      expect: {findings: [{rule: config-default-profile-listed, hint: "one of default-scheduler"}]}
    - name: a key that the operator could not write
      set: {"topologyAwareScheduling.levels[0].key": ""}
      expect: {findings: [config-level-key-valid]}
