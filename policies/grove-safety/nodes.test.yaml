apiVersion: topoguard.io/v1
kind: Test
metadata: {name: no-nodes}
spec:
  bundles: [grove-safety]
  object: ../grove/fixtures/binding.yaml
  cases:
    - name: each rule says so
      expect:
        findings: []
        skipped:
          - nodes-have-level-key
          - levels-nest-as-nodes-do
          - no-stray-nodes
          - domain-has-one-parent
          - domain-names-distinct
          - domain-name-not-a-typo
---
apiVersion: topoguard.io/v1
kind: Test
metadata: {name: nodes}
spec:
  bundles: [grove-safety]
  object: ../grove/fixtures/binding.yaml
  state: [fixtures/nodes.yaml]
  cases:
    - name: the nodes agree
      expect: {findings: [], skipped: []}
    - name: a key that no node has
      set: {"spec.levels[1].key": example.com/racks}
      expect:
        findings: [{rule: nodes-have-level-key, message: "4 of 4 GPU nodes lack the label example.com/racks: gpu-1"}]
    - name: swapped keys
      set: {"spec.levels[0].key": example.com/rack, "spec.levels[1].key": example.com/block}
      expect: {findings: [{rule: levels-nest-as-nodes-do, message: rack comes after block}]}
    - name: rack names that repeat across blocks
      state:
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-5, labels: {example.com/block: b2, example.com/rack: r1, kubernetes.io/hostname: gpu-5}}
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-6, labels: {example.com/block: b2, example.com/rack: r1, kubernetes.io/hostname: gpu-6}}
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-7, labels: {example.com/block: b2, example.com/rack: r2, kubernetes.io/hostname: gpu-7}}
      expect: {findings: []}
    - name: one node with another block
      state:
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-5, labels: {example.com/block: b2, example.com/rack: r1, kubernetes.io/hostname: gpu-5}}
      expect: {findings: [{rule: no-stray-nodes, message: "rack r1 has 3 nodes in block b1, but 1 in b2: gpu-5"}]}
    - name: a rack under two blocks
      state:
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-5, labels: {example.com/block: b2, example.com/rack: r1, kubernetes.io/hostname: gpu-5}}
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-6, labels: {example.com/block: b2, example.com/rack: r1, kubernetes.io/hostname: gpu-6}}
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-7, labels: {example.com/block: b2, example.com/rack: r3, kubernetes.io/hostname: gpu-7}}
      expect: {findings: [{rule: domain-has-one-parent, message: "rack r1 is under more than one block: b1, b2"}]}
    - name: dots that make two racks one
      state: &dotted
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-5, labels: {example.com/block: x.y, example.com/rack: z, kubernetes.io/hostname: gpu-5}}
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-6, labels: {example.com/block: x, example.com/rack: y.z, kubernetes.io/hostname: gpu-6}}
      expect: {findings: [{rule: domain-names-distinct, message: "the one rack x.y.z: x.y/z, x/y.z"}]}
    - name: which matters only to KAI
      params: {scheduler.profiles: []}
      state: *dotted
      expect: {findings: []}
    - name: a rack's name mistyped
      state:
        - apiVersion: v1
          kind: Node
          metadata: {name: gpu-5, labels: {example.com/block: b1, example.com/rack: R1, kubernetes.io/hostname: gpu-5}}
      expect: {findings: [{rule: domain-name-not-a-typo, message: "node gpu-5 is alone in rack R1, and 3 nodes are in r1"}]}
