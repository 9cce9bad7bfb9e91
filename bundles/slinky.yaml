apiVersion: topoguard.io/v1
kind: Bundle
metadata: {name: slinky}
spec:
  version: 1.3.0
  supersedes:
    1.0.0: sha256:1d20a4d9faffefe5eef8fcb381973228f060c05a46ec6e64f62664fef911d1bc
    1.1.0: sha256:5724feafdd0d3eff14019b782844ee93ce97060e90bdd62b82f63c7b3f8053be
    1.2.0: sha256:5f120c8e91c10388335fb9efa6f4f9304306ad0f246d90c0ecd731315c78af3c
  engine: ">=0.1"
  description: Slurm's topology file, from the labels of Nodes.
  policies: [../policies/common/nodes.yaml, ../policies/slinky, ../policies/retired/slinky-nodes.yaml]
