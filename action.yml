name: harness verify
description: Check what a pull request did to the tests, the gates and the backlog.

inputs:
  base:
    description: The branch to compare with. Default is the base of the pull request.
    default: ""
  run:
    description: Run the testing commands, and the base's tests against the new code.
    default: "true"
  strict:
    description: Fail on warnings too.
    default: "false"
  accept:
    description: Let pass what needs a person, without the label. Give "true" only on a maintainer's word.
    default: "false"
  working-directory:
    description: The folder that holds harness.config.json.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false # Or the project's tests would get its PATH and LD_LIBRARY_PATH.

    # From the action's own source, so the change cannot choose its judge.
    # -I keeps the modules of the change off the import path.
    - name: Install harness
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/harness"
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        "$RUNNER_TEMP/harness/$scripts/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    # The only step that has the token. It reads nothing of the change.
    - id: label
      name: See whether a maintainer has accepted this commit
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
      run: |
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        "$RUNNER_TEMP/harness/$scripts/harness" ci accept

    - name: Check the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        RUN: ${{ inputs.run }}
        STRICT: ${{ inputs.strict }}
        # A workflow's expression cannot ask for a permission, so it has no say on our label.
        ACCEPT: ${{ steps.label.outputs.accepted || (github.event.label.name != 'harness-accept' && inputs.accept) }}
      run: |
        if [ -z "$BASE$GITHUB_BASE_REF" ]; then
          echo "::error::This event is no pull request. Give the action a base."
          exit 1
        fi
        # By its full name, since a tag called origin/main would win over the branch.
        options=(--base "${BASE:-refs/remotes/origin/$GITHUB_BASE_REF}" --format github)
        if [ "$RUN" = true ]; then options+=(--run); fi
        if [ "$STRICT" = true ]; then options+=(--strict); fi
        if [ "$ACCEPT" = true ]; then options+=(--accept); fi
        if [ "$RUNNER_OS" = Windows ]; then scripts=Scripts; else scripts=bin; fi
        "$RUNNER_TEMP/harness/$scripts/harness" verify "${options[@]}"
