# `policy` is the spec of a policy about dogs. `dog` and `old` are merge patches on a dog called yard/rex.
# `command` is check (default), delete or audit. `expect` is a subset of the dog's result in the JSON report,
# which has no findings and no skips unless it says so.
fixtures:
  - &dog {apiVersion: pets.example/v1, kind: Dog}
  - &bowls [{name: bowls, resource: {apiVersion: pets.example/v1, kind: Bowl, scope: Cluster}, projection: object.spec.size}]
  - &never {id: never, expression: "false"}
  - &faulty {id: faulty, expression: object.spec.absent}
  - &broken {allowed: false, findings: [{rule: faulty, severity: error, broken: true}]}
  - &denied {allowed: false, findings: [{rule: never, severity: error, broken: false}]}
  - &let-through {allowed: true, findings: [{rule: never, severity: warning}]}
  - &exception {object: {name: "r*"}, reason: it is old, expires: 2999-01-01}
  - &toys
    ratchet: true
    rules:
      - id: soft
        forEach: toy in object.spec.toys
        expression: toy != 'stone' && toy != 'brick'
        message: a ${toy} is hard
  - &terminating {metadata: {deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: [a/b, a/c]}}
  - &shaped
    resources:
      - name: dog
        <<: *dog
        shape: {spec!: {name!: string, age: integer, toys: [{kind!: string}], tags: {"*": string}}}
    rules: [{id: named, expression: object.spec.name != ''}]
  - &fed
    type: Fed
    cases:
      - {when: object.spec.meals == 0, status: "False", reason: Hungry}
      - {when: object.spec.meals < 9, status: "True", reason: Fed, message: "It had ${object.spec.meals}."}

rules:
  a finding says what, where and how to mend it:
    policy:
      rules:
        - id: young
          expression: object.spec.age < 20
          message: "${object.spec.age} is not in ${[1, 2]}, costs $${1}"
          fieldPath: spec.age
          hint: ask ${request.name}
    dog: {spec: {age: 30}}
    expect:
      allowed: false
      operation: CREATE
      findings: [{message: "30 is not in 1, 2, costs ${1}", fieldPath: spec.age, hint: ask rex, line: 7, column: 8}]
  only errors deny:
    policy: {rules: [{<<: *never, severity: warning}, {id: note, expression: "false", severity: info}]}
    expect: {allowed: true, findings: [{severity: warning}, {severity: info}]}
  messageExpression wins unless it fails:
    policy:
      rules:
        - {id: a, expression: "false", message: plain, messageExpression: "'computed'"}
        - {id: b, expression: "false", message: plain, messageExpression: object.absent}
        - {id: c, expression: 1 > 2}
    expect: {findings: [{message: computed}, {message: plain}, {message: "failed expression: 1 > 2"}]}
  when and operations leave a rule out:
    policy: {rules: [{<<: *never, when: "false"}, {id: b, expression: "false", operations: [UPDATE, AUDIT]}]}
    expect: {allowed: true}
  a deletion is judged only by rules that ask for it:
    command: delete
    policy: {rules: [*faulty, {<<: *never, operations: [DELETE], when: object == null && oldObject.kind == 'Dog'}]}
    expect: *denied
  a skip is neither a pass nor a failure:
    policy: {rules: [{<<: *faulty, skip: {when: "true", reason: no vet}}]}
    expect: {allowed: true, skipped: [{rule: faulty, reason: no vet}]}
  a false match condition beats a broken one:
    policy: {matchConditions: [{name: a, expression: object.absent}, {name: b, expression: "false"}], rules: [*never]}
    expect: {allowed: true}
  rules see given objects over the state:
    policy: {inputs: *bowls, rules: [{id: a, expression: "inputs.bowls.list() == [1, 5] && !inputs.bowls.get('c').hasValue()"}]}
    state: [{apiVersion: pets.example/v1, kind: Bowl, metadata: {name: b}, spec: {size: 2}}]
    given:
      - {apiVersion: pets.example/v1, kind: Bowl, metadata: {name: b}, spec: {size: 5}}
      - {apiVersion: pets.example/v2, kind: Bowl, metadata: {name: a}, spec: {size: 1}}
    expect: {allowed: true}

broken never passes:
  not a bool: {policy: {rules: [{id: faulty, expression: "1"}]}, expect: *broken}
  not a bool for one item: {policy: {rules: [{id: faulty, forEach: "[true, 1]", expression: item}]}, expect: *broken}
  in when: {policy: {rules: [{id: faulty, when: object.absent, expression: "true"}]}, expect: *broken}
  in skip: {policy: {rules: [{id: faulty, skip: {when: "null", reason: x}, expression: "true"}]}, expect: *broken}
  in forEach: {policy: {rules: [{id: faulty, forEach: "'ab'", expression: "true"}]}, expect: *broken}
  in the message:
    policy: {rules: [{id: faulty, expression: "false", message: "${object.absent}"}]}
    expect: *broken
  in the path: {policy: {rules: [{id: faulty, expression: "false", fieldPath: "a[x]"}]}, expect: *broken}
  in the fix: {policy: {rules: [{id: faulty, expression: "false", fix: "[{'put': 'a'}]"}]}, expect: *broken}
  in a variable:
    policy: {variables: [{name: v, expression: 1 / 0 == 1}], rules: [{id: faulty, expression: variables.v}]}
    expect: *broken
  in a match condition:
    policy: {matchConditions: [{name: a, expression: object.absent}], rules: [{id: a, expression: "true"}]}
    expect: {allowed: false, findings: [{rule: dogs, broken: true}]}
  in the projection of an input:
    policy: {inputs: *bowls, rules: [{id: faulty, expression: size(inputs.bowls.list()) == 0}]}
    state: [{apiVersion: pets.example/v1, kind: Bowl, metadata: {name: b}}]
    expect: *broken
  with an exception: {policy: {rules: [*faulty]}, config: {exceptions: [{<<: *exception, rule: faulty}]}, expect: *broken}
  with a ratchet: {policy: {rules: [{<<: *faulty, ratchet: true}]}, old: {}, expect: *broken}
  and spares the other rules:
    policy: {rules: [*faulty, *never]}
    expect: {findings: [{rule: faulty, origin: {line: 12}}, {rule: never, broken: false}]}

broken denies only where a failure would:
  a warning:
    policy: {rules: [{<<: *faulty, severity: warning}]}
    expect: &loud {allowed: true, findings: [{severity: warning, broken: true}]}
  an info:
    policy: {rules: [{<<: *faulty, severity: info}]}
    expect: {allowed: true, findings: [{severity: info, broken: true}]}
  a bundle in warn-only mode: {policy: {rules: [*faulty]}, config: {warnOnly: {bundles: [dogs]}}, expect: *loud}
  a rule in warn-only mode: {policy: {rules: [*faulty]}, config: {warnOnly: {rules: [faulty]}}, expect: *loud}
  an exception does not hide it:
    policy: {rules: [{<<: *faulty, severity: warning}]}
    config: {exceptions: [{<<: *exception, rule: faulty}]}
    expect: {allowed: true, findings: [{broken: true, waived: null}]}
  a condition, which admission never evaluates:
    policy: {conditions: [{type: A, cases: [{when: object.absent, status: "True", reason: A}]}]}
    expect: *loud
  a match condition of warnings:
    policy: {matchConditions: &unsure [{name: a, expression: object.absent}], rules: [{<<: *never, severity: warning}]}
    expect: *loud
  a match condition of rules in warn-only mode:
    policy: {matchConditions: *unsure, rules: [*never]}
    config: {warnOnly: {rules: [never]}}
    expect: *loud
  a match condition of one rule that is enforced:
    policy: {matchConditions: *unsure, rules: [*never, {id: strict, expression: "true"}]}
    config: {warnOnly: {rules: [never]}}
    expect: {allowed: false, findings: [{rule: dogs, severity: error, broken: true}]}

runaways end broken:
  nested loops:
    policy:
      variables: [{name: many, expression: lists.range(1000)}]
      rules: [{id: faulty, expression: "variables.many.all(a, variables.many.all(b, variables.many.all(c, true))) || true"}]
    expect: *broken
  loops split over forEach and a function:
    policy:
      variables: [{name: many, expression: lists.range(1000)}]
      functions: [{name: spin, expression: "variables.many.all(a, variables.many.all(b, b >= 0))"}]
      rules: [{id: faulty, forEach: variables.many, expression: spin()}]
    expect: *broken
  cached calls:
    policy:
      variables: [{name: many, expression: lists.range(1000)}]
      functions: [{name: spin, cached: true, parameters: [a, b], expression: "variables.many.all(c, c >= 0)"}]
      rules: [{id: faulty, expression: "variables.many.all(a, variables.many.all(b, spin(a, b)))"}]
    expect: *broken
  a value that unfolds, as the argument of a cached call:
    policy:
      functions:
        - {name: grow, parameters: [a], expression: "[a, a, a, a, a, a, a, a]"}
        - {name: keep, cached: true, parameters: [a], expression: "true"}
      rules: [{id: faulty, expression: "keep(grow(grow(grow(grow(grow(grow(grow(grow(grow(grow(grow(1))))))))))))"}]
    expect: *broken
  a growing string:
    policy:
      functions:
        - {name: grow, parameters: [s], expression: s + s + s + s + s + s + s + s}
      rules: [{id: faulty, expression: "size(grow(grow(grow(grow(grow(grow(grow(grow(grow(grow(grow('ab')))))))))))) > 0"}]
    expect: *broken

enforcement:
  an exception waives:
    policy: {rules: [*never]}
    config: {exceptions: [{<<: *exception, rule: never}]}
    expect: {allowed: true, findings: [{waived: it is old (until 2999-01-01)}]}
  an expired exception does not:
    policy: {rules: [*never]}
    config: {exceptions: [{<<: *exception, rule: never, expires: 2001-01-01}]}
    expect: *denied
  nor one for another object:
    policy: {rules: [*never]}
    config: {exceptions: [{<<: *exception, rule: never, object: {name: rex, namespace: house}}]}
    expect: *denied
  warn-only: {policy: {rules: [*never]}, config: {warnOnly: {rules: [never]}}, expect: *let-through}

ratchet:
  an old fault only warns, wherever it has moved to:
    policy: *toys
    old: {spec: {toys: [stone]}}
    dog: {spec: {toys: [ball, stone]}}
    expect: {allowed: true, operation: UPDATE, findings: [{severity: warning}]}
  a new fault, or one more of the same, denies:
    policy: *toys
    old: {spec: {toys: [stone]}}
    dog: {spec: {toys: [stone, stone, brick]}}
    expect: {allowed: false, findings: [{severity: warning}, {severity: error}, {severity: error}]}
  an old object that breaks the rule excuses nothing:
    policy: *toys
    old: {}
    dog: {spec: {toys: [stone]}}
    expect: {allowed: false, findings: [{severity: error, broken: false}]}
  a rule can opt out: {policy: {ratchet: true, rules: [{<<: *never, ratchet: false}]}, old: {}, expect: *denied}
  an audit is not softened: {command: audit, policy: {ratchet: true, rules: [*never]}, old: {}, expect: *denied}
  a rule about the update itself is never inherited:
    policy: {ratchet: true, rules: [{id: never, expression: "oldObject.?spec == object.?spec"}]}
    old: {spec: {age: 1}}
    expect: *denied

a ratchet goes by key and measure:
  less bad passes, though the words differ:
    policy: &limited
      ratchet: true
      rules: [{id: age, expression: object.spec.age <= 10, message: "${object.spec.age} is old", measure: object.spec.age}]
    old: {spec: {age: 50}}
    dog: {spec: {age: 20}}
    expect: {allowed: true, findings: [{severity: warning, key: "", measure: 20}]}
  as bad passes: {policy: *limited, old: {spec: {age: 50}}, dog: {spec: {age: 50}}, expect: {allowed: true, findings: [{}]}}
  worse denies, though the words are the same:
    policy: {ratchet: true, rules: [{id: age, expression: object.spec.age <= 10, message: old, measure: object.spec.age}]}
    old: {spec: {age: 50}}
    dog: {spec: {age: 900}}
    expect: {allowed: false, findings: [{severity: error, measure: 900}]}
  each key has its own past:
    policy: &weighed
      ratchet: true
      rules:
        - {id: light, forEach: toy in object.spec.toys, expression: toy.kg <= 1, key: "${toy.name}", measure: toy.kg}
    old: {spec: {toys: [{name: a, kg: 5}, {name: b, kg: 9}]}}
    dog: {spec: {toys: [{name: b, kg: 2.5}, {name: a, kg: 6}, {name: c, kg: 2}]}}
    expect: {findings: [{key: b, severity: warning}, {key: a, severity: error}, {key: c, severity: error}]}
  of several with one key, the worst go together:
    policy: *weighed
    old: {spec: {toys: [{name: a, kg: 3}, {name: a, kg: 9}]}}
    dog: {spec: {toys: [{name: a, kg: 8}, {name: a, kg: 2}]}}
    expect: {allowed: true, findings: [{}, {}]}
  a key alone frees the words:
    policy: {ratchet: true, rules: [{<<: *never, message: "${object.spec.age}", key: age}]}
    old: {spec: {age: 1}}
    dog: {spec: {age: 2}}
    expect: *let-through
  a measure is a number: {policy: {rules: [{id: faulty, expression: "false", measure: "'9'"}]}, expect: *broken}
  and a finite one: {policy: {rules: [{id: faulty, expression: "false", measure: 0.0 / 0.0}]}, expect: *broken}

finalizers:
  removing one passes even a broken rule:
    policy: {rules: [*faulty]}
    old: *terminating
    dog: {metadata: {finalizers: [a/c]}}
    expect: {allowed: true, findings: [{severity: warning, broken: true}]}
  removing the last passes whatever else changes:
    {policy: {rules: [*never]}, old: *terminating, dog: {spec: {age: 1}}, expect: *let-through}
  removing one does not smuggle in a change:
    {policy: {rules: [*never]}, old: *terminating, dog: {metadata: {finalizers: [a/c]}, spec: {age: 1}}, expect: *denied}
  keeping them is an ordinary update: {policy: {rules: [*never]}, old: *terminating, dog: *terminating, expect: *denied}
  so is removing one from a live object: {policy: {rules: [*never]}, old: {metadata: {finalizers: [a/b]}}, expect: *denied}

shapes:
  unknown fields fit: {policy: *shaped, dog: {spec: {name: a, colour: 1, toys: []}}, expect: {allowed: true}}
  every misfit is a finding, and no rule runs:
    policy: *shaped
    dog: {spec: {age: "3", toys: [{}, ball], tags: {a.b/c: 1}}}
    config: {exceptions: [{<<: *exception, rule: field-type}]}
    expect:
      allowed: false
      skipped: [{rule: all rules}]
      findings:
        - {rule: required-field, fieldPath: spec.name}
        - {rule: field-type, message: 'spec.age must be an integer, not the string "3"', line: 7, waived: null}
        - {rule: required-field, fieldPath: "spec.toys[0].kind"}
        - {rule: field-type, message: 'spec.toys[1] must be a map, not "ball"'}
        - {rule: field-type, fieldPath: 'spec.tags["a.b/c"]', hint: put it in quotes}
  a bool is not an integer:
    policy: *shaped
    dog: {spec: {name: a, age: true}}
    expect: {findings: [{rule: field-type}], skipped: [{}]}

conditions:
  the first case that holds wins:
    {command: audit, policy: {conditions: [*fed]}, dog: {spec: {meals: 0}}, expect: {conditions: [{status: "False", reason: Hungry}]}}
  with its message:
    {command: audit, policy: {conditions: [*fed]}, dog: {spec: {meals: 2}}, expect: {conditions: [{message: It had 2.}]}}
  with no case there is none: {command: audit, policy: {conditions: [*fed]}, dog: {spec: {meals: 9}}, expect: {conditions: []}}
  a broken one is unknown:
    command: audit
    policy: {conditions: [*fed]}
    expect: {findings: [{rule: Fed, broken: true}], conditions: [{status: Unknown, reason: BrokenPolicy}]}
  they are reported as they would be once the outputs exist:
    command: audit
    policy:
      inputs: *bowls
      outputs:
        - {name: bowl, resource: {apiVersion: pets.example/v1, kind: Bowl}, expression: "{'metadata': {'name': 'b'}, 'spec': {'size': 3}}"}
        - {name: size, status: "{'bowl': inputs.bowls.get('b').orValue(0)}"}
      conditions: [{type: HasBowl, cases: [{when: inputs.bowls.get('b').hasValue(), status: "True", reason: Found}]}]
    expect: {conditions: [{reason: Found}], status: {bowl: 3}}
