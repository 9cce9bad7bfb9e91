apiVersion: topoguard.io/v1
kind: Library
metadata: {name: grove-forms}
spec:
  description: The forms of Kubernetes' own that Grove's kinds use.
  functions:
    - name: malformedMetadata
      description: The keys of labels and annotations that are not well-formed.
      parameters: [metadata]
      expression: |
        metadata.?labels.orValue({}).filter(key, format.qualifiedName().validate(key).hasValue() ||
          format.labelValue().validate(metadata.labels[key]).hasValue()) +
        metadata.?annotations.orValue({}).filter(key, format.qualifiedName().validate(key.lowerAscii()).hasValue())
    - name: nameOf
      description: The API server adds five characters to a generateName.
      parameters: [metadata]
      expression: metadata.?name.orValue(metadata.?generateName.optMap(start, start + 'xxxxx').orValue(''))
    - name: isDurationAboveZero
      parameters: [text]
      expression: text.matches(r'^\+?((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+$') && text.matches('[1-9]')
