apiVersion: topoguard.io/v1
kind: Library
metadata: {name: slinky-names}
spec:
  description: The name that Slurm knows a Node by, where that does not come from a pod.

  parameters:
    - name: slinky.dots
      type: string
      default: ""
      description: >-
        For a Node's name with dots. cut, at the first one, as Slinky's DaemonSet mode does; or keep. If empty, it is
        kept with a warning.
      validations:
        - {expression: "params.slinky.dots in ['', 'cut', 'keep']", message: use cut or keep}

  inputs:
    - name: overrides
      resource: {apiVersion: v1, kind: Node}
      enabled: params.slinky.dots == 'cut'
      filter: object.metadata.?annotations[?'nodeset.slinky.slurm.net/hostname-override'].orValue('') != ''
      projection: "{'name': string(object.metadata.annotations['nodeset.slinky.slurm.net/hostname-override'])}"

  variables:
    - name: overridden
      expression: inputs.overrides.pick(['name'])

  functions:
    - name: slurmName
      parameters: [name]
      expression: "params.slinky.dots == 'cut' ? variables.overridden[?name].?name.orValue(name.split('.')[0]) : name"
