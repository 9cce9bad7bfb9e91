apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: classic, namespace: fleet}
spec:
  infrastructure:
    ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: MetalClusterTemplate, name: site}
  controlPlane:
    ref: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: plane}
    machineInfrastructure:
      ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: MetalMachineTemplate, name: machines}
  workers:
    machineDeployments:
      - class: general
        template:
          metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"}}
          bootstrap:
            ref: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: join}
          infrastructure:
            ref: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: MetalMachineTemplate, name: machines}
