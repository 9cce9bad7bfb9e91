apiVersion: topoguard.io/v1
kind: Library
metadata: {name: choices}
spec:
  description: What a hint offers in place of a name that refers to nothing.
  imports: [lists as lists]
  functions:
    - name: insteadOf
      description: The start of a hint, or '' if there are no names.
      parameters: [word, names]
      expression: |
        cel.bind(guess, lists.didYouMean(word, names),
          size(names) <= (guess == '' ? 0 : 1) ? guess : guess + 'you can name ' + lists.aFewOf(names) + '; ')
