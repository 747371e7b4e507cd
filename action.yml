name: apigold
description: Judges a protobuf schema against the goldens of the base commit, and annotates what breaks.

inputs:
  against:
    description: What to judge against, split at white space. By default the base of the pull request or merge queue entry; for a push, the commit before it, or on a topic branch the default branch.
    default: ""
  also-against:
    description: More to judge against beside that, such as `latest:v*` or `release/*`.
    default: ""
  working-directory:
    description: Where to run; the config is searched for upward from here.
    default: .
  args:
    description: More arguments for `apigold check`, split at white space and never run by a shell.
    default: ""
  python-version:
    description: The Python that runs apigold, 3.11 or newer. The job's own Python is left as it is.
    default: "3.13"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install apigold
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        source "$GITHUB_ACTION_PATH/action/python-library.sh"
        "$PYTHON" -m venv "$RUNNER_TEMP/apigold"
        for folder in bin Scripts; do
          if [ -d "$RUNNER_TEMP/apigold/$folder" ]; then
            "$RUNNER_TEMP/apigold/$folder/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
          fi
        done

    - name: Check the schema
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ALSO_AGAINST: ${{ inputs.also-against }}
        INPUT_ARGS: ${{ inputs.args }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        PUSH_BEFORE: ${{ github.event_name == 'push' && github.event.before || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        source "$GITHUB_ACTION_PATH/action/python-library.sh"
        APIGOLD_HOME="$RUNNER_TEMP/apigold" bash "$GITHUB_ACTION_PATH/action/check.sh"
