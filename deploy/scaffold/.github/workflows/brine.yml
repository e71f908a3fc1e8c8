# Checks each pull request into an environment's branch. Make "review" and "gate" required checks.
name: brine

# Not pull_request_target: a pull request from a fork must get no secrets and no write access.
on:
  pull_request:
    branches: [dev, prod]

permissions:
  contents: read

concurrency:
  group: brine-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # Replace latest with the version that the nodes run.
  BRINE: github.com/brine/brine/cmd/brine@latest

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      report: ${{ steps.report.outputs.artifact-id }}
    steps:
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install "$BRINE"
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, submodules: recursive, persist-credentials: false}
      - run: brine lint --env "$GITHUB_BASE_REF" --out github
      # HEAD is the merge that the pull request would make.
      - if: ${{ !cancelled() }}
        run: brine diff "origin/$GITHUB_BASE_REF" HEAD --env "$GITHUB_BASE_REF" --out markdown | tee "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
        shell: bash
      - id: report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: diff
          path: ${{ runner.temp }}/diff.md
          overwrite: true

  # The one job that may write. It checks nothing out, and passes the report on as a file.
  comment:
    needs: review
    if: ${{ !cancelled() && needs.review.outputs.report && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v5
        with: {name: diff}
      - run: gh pr comment "$NUMBER" --body-file diff.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}

  # Passes once every dev node is healthy at the commit that is to be merged.
  # Set the variable PROMETHEUS_URL, and the secret PROMETHEUS_TOKEN if it needs one.
  gate:
    if: ${{ github.base_ref == 'prod' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/setup-go@v6
        with: {go-version: stable, cache: false}
      - run: go install "$BRINE"
      # The nodes to expect come from dev, whatever the pull request holds.
      - uses: actions/checkout@v5
        with: {ref: dev, fetch-depth: 0, persist-credentials: false}
      - run: |
          printf %s "$TOKEN" > "$RUNNER_TEMP/token"
          brine fleet --prometheus "$URL" ${TOKEN:+--token-file "$RUNNER_TEMP/token"} --env dev --commit "$COMMIT" --wait 20m
        env:
          URL: ${{ vars.PROMETHEUS_URL }}
          TOKEN: ${{ secrets.PROMETHEUS_TOKEN }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
