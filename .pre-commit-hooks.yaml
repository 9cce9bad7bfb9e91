- id: topoguard
  name: topoguard check
  description: Check the repository's Kubernetes manifests against topoguard's rule bundles.
  entry: topoguard check
  args: [., --base, HEAD]
  language: python
  # pre-commit counts no deleted file as a change, and a template or a patch can have any name.
  always_run: true
  # A changed file is judged against the unchanged ones, and can break them, so whole folders are read.
  pass_filenames: false
