# prettier-ignore
---
name: harness # From `harness setup --ci github`. Your edits stay. Acceptance by label needs `run-name`.
run-name: "harness ${{ github.event.number || github.ref_name }}: ${{ github.event.action }} ${{ github.event.label.name }}"
on:
  pull_request: { types: [opened, reopened, synchronize, labeled, unlabeled] }
  merge_group:
permissions: { actions: read, contents: read, pull-requests: read }
concurrency: { group: "harness-${{ github.ref }}", cancel-in-progress: true }
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - env: { HARNESS_SOURCE: "${{ vars.HARNESS_SOURCE }}" }
        run: |
          python3 -I -m venv "$RUNNER_TEMP/harness"
          "$RUNNER_TEMP/harness/bin/pip" install --quiet -- "${HARNESS_SOURCE:?Set this variable of the repository to git+URL@COMMIT of harness}"
      - id: label
        env: { GH_TOKEN: "${{ github.token }}" }
        run: '"$RUNNER_TEMP/harness/bin/harness" ci accept'
      - uses: actions/checkout@v7
        with: { fetch-depth: 0, persist-credentials: false }
      - run: '"$RUNNER_TEMP/harness/bin/harness" ci install'
      - env:
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
          ACCEPT: ${{ steps.label.outputs.accepted }}
        run: '"$RUNNER_TEMP/harness/bin/harness" verify --base "$BASE" --run --format github ${ACCEPT:+--accept}'
