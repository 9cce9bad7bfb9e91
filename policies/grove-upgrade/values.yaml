apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: grove-upgrade-values}
spec:
  description: The values of Grove's chart, in a file of their own, a Flux HelmRelease or an Argo CD Application.
  imports: [grove-evidence as evidence, grove-operator as operator]
  # As scope File, they are judged in files and never listed or gated in a cluster.
  resources:
    - name: values
      apiVersion: helm.sh/v3
      kind: Values
      scope: File
      recognize: params.upgrade.to == 4 && size(placesIn(object, '', false)) > 0
    - {name: release, apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, scope: File}
    - {name: application, apiVersion: argoproj.io/v1alpha1, kind: Application, scope: File}
  match: {resources: [values, release, application]}
  matchConditions:
    - {name: to-generation-4, expression: params.upgrade.to == 4}
  functions:
    - name: areGroves
      description: Values do not say which chart they are for, so this goes by keys that only Grove's has.
      parameters: [values]
      expression: |
        cel.bind(config, evidence.mapAt(values, 'config'),
          sets.intersects(evidence.mapAt(values, 'crdInstaller').keys(), ['enabled', 'upgradeCRDs']) ||
          sets.intersects(config.keys(), ['topologyAwareScheduling', 'clusterTopology']) ||
          has(evidence.mapAt(config, 'scheduler').profiles) || has(evidence.mapAt(config, 'network').autoMNNVLEnabled) ||
          has(evidence.mapAt(config, 'controllers').podCliqueSet))
    - name: placesIn
      description: The values themselves, or those of Grove as a subchart, each with the start of its paths.
      parameters: [values, path, known]
      expression: |
        known || areGroves(values) ? [{'values': values, 'path': path}]
          : ['grove', 'grove-charts'].map(key, areGroves(evidence.mapAt(values, key)),
              {'values': values[key], 'path': path + key + '.'})
    - name: isGrovesChart
      parameters: [source]
      expression: source.?chart.orValue('') in ['grove', 'grove-charts']
    - name: placesInSource
      description: Values that are also kept elsewhere are checked there.
      parameters: [source, path]
      expression: |
        cel.bind(helm, evidence.mapAt(source, 'helm'), placesIn(evidence.mapAt(helm, 'valuesObject'), path + '.helm.valuesObject.',
          isGrovesChart(source) && !sets.intersects(helm.keys(), ['values', 'valueFiles', 'parameters'])))
  variables:
    - name: spec
      expression: evidence.mapAt(object, 'spec')
    - name: places
      expression: |
        object.kind == 'Values' ? placesIn(object, '', false)
          : object.kind == 'HelmRelease' ? placesIn(evidence.mapAt(variables.spec, 'values'), 'spec.values.',
              isGrovesChart(evidence.mapAt(evidence.mapAt(variables.spec, 'chart'), 'spec')) && !has(variables.spec.valuesFrom))
          : placesInSource(evidence.mapAt(variables.spec, 'source'), 'spec.source') + evidence.listAt(variables.spec, 'sources')
              .transformList(i, source, placesInSource(source, 'spec.sources[' + string(i) + ']')).flatten()
  rules:
    - id: upgrade-crd-installer
      description: The chart's values have crdInstaller.upgradeCRDs, which replaces crdInstaller.enabled.
      forEach: place in variables.places
      expression: |
        cel.bind(installer, evidence.mapAt(place.values, 'crdInstaller'),
          installer.?upgradeCRDs.orValue(false) == true && !has(installer.enabled))
      message: >-
        ${evidence.mapAt(place.values, 'crdInstaller').?upgradeCRDs.orValue(false) == true
        ? 'the new chart ignores crdInstaller.enabled' : 'without crdInstaller.upgradeCRDs, the new chart leaves the old CRDs in place'}
      fieldPath: ${place.path}crdInstaller
      hint: "write crdInstaller: {upgradeCRDs: true} in place of enabled, in the same release as the upgrade"
      fix: |
        [
          {'move': place.path + 'crdInstaller.enabled', 'to': place.path + 'crdInstaller.upgradeCRDs'},
          {'set': place.path + 'crdInstaller.upgradeCRDs', 'value': true},
        ]

    - id: upgrade-values-key
      description: The chart's values configure no levels or topology name, which the new operator ignores.
      severity: warning
      forEach: |
        path in variables.places.map(place, cel.bind(config, evidence.mapAt(place.values, 'config'),
          operator.staleKeys(config.merge({'topologyAwareScheduling': evidence.mapAt(config, 'topologyAwareScheduling')}), 4)
            .map(key, place.path + 'config.' + key))).flatten()
      message: generation 4 ignores ${path}, and creates no topology by itself
      fieldPath: ${path}
      hint: keep a ClusterTopologyBinding with your manifests, and turn scheduling on with config.topologyAwareScheduling.enabled
