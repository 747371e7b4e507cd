# always_run, because pre-commit drops deleted files before it filters, and deleting a .proto must be checked too.
- id: apigold
  name: apigold
  description: Fails on a breaking protobuf change, or on stale goldens.
  entry: apigold check --hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: apigold-update
  name: apigold (update goldens)
  description: Regenerates the goldens, and fails on a breaking protobuf change, or until the goldens are added to git.
  entry: apigold check --hook --update
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
