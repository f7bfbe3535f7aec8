name: pitbird guard
description: Watch a release after its deploy, and roll it back if it is bad.
branding:
  icon: shield
  color: yellow

inputs:
  target:
    description: A URL, or the id of a guard in the manifest.
    required: true
  rollback:
    description: A shell command, auto or freeze. Required with a URL.
  deploy:
    description: A shell command that deploys, run after the baseline.
  release:
    description: The new release's id, such as its commit.
  release-header:
    description: The response header in which a release names itself.
  rollback-to:
    description: The release to go back to.
  baseline:
    description: How long to measure before the deploy. 30s by default.
  duration:
    description: How long to watch. 10m by default.
  verify:
    description: How long recovery may take. 3m by default.
  rollback-above:
    description: The error rate that is too high. 5% by default.
  page-above:
    description: The error rate that pages. By default the rollback limit.
  latency-above:
    description: Times the baseline's latency that is too slow. 1.5 by default.
  tolerate:
    description: The longest blip that is forgiven. 10s by default.
  warmup:
    description: How long a new release may be unsteady. 20s by default.
  control:
    description: A URL that still runs the earlier release.
  max-rate:
    description: The most probes a second. 10 by default.
  deadline:
    description: How long the watchdog waits before it pages. 30s by default.
  headers:
    description: "Headers to send with each probe, one `Name: value` a line. A value may be `${NAME}`."
  expect-status:
    description: Such as 200,204. 2xx by default.
  file:
    description: The manifest, for its guards or channels.
  notify:
    description: Ids of the manifest's channels, one a line.
  state:
    description: Where records are kept. Without a server, cache it, so that a run knows what earlier ones did.
  server-url:
    description: A pitbird server, which then keeps the guard's history and lock. PITBIRD_URL by default.
  server-token:
    description: An editor's token for that server, from a secret. PITBIRD_TOKEN by default.
  dry-run:
    description: With true, nothing is deployed or rolled back, and nobody is paged.
    default: "false"

outputs:
  outcome:
    description: promoted, rolled_back, rollback_failed, frozen, superseded or inconclusive.
    value: ${{ steps.result.outputs.outcome }}
  reason:
    description: Why, in a sentence.
    value: ${{ steps.result.outputs.reason }}
  record:
    description: The path of the event record.
    value: ${{ steps.result.outputs.record }}
  report:
    description: The path of the HTML report.
    value: ${{ steps.result.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install pitbird
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/pitbird"
        "$RUNNER_TEMP/pitbird/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - name: Guard the release
      shell: bash
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_ROLLBACK: ${{ inputs.rollback }}
        INPUT_DEPLOY: ${{ inputs.deploy }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_RELEASE_HEADER: ${{ inputs.release-header }}
        INPUT_ROLLBACK_TO: ${{ inputs.rollback-to }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_DURATION: ${{ inputs.duration }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_ROLLBACK_ABOVE: ${{ inputs.rollback-above }}
        INPUT_PAGE_ABOVE: ${{ inputs.page-above }}
        INPUT_LATENCY_ABOVE: ${{ inputs.latency-above }}
        INPUT_TOLERATE: ${{ inputs.tolerate }}
        INPUT_WARMUP: ${{ inputs.warmup }}
        INPUT_CONTROL: ${{ inputs.control }}
        INPUT_MAX_RATE: ${{ inputs.max-rate }}
        INPUT_DEADLINE: ${{ inputs.deadline }}
        INPUT_HEADER: ${{ inputs.headers }}
        INPUT_EXPECT_STATUS: ${{ inputs.expect-status }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_NOTIFY: ${{ inputs.notify }}
        INPUT_STATE: ${{ inputs.state }}
        INPUT_SERVER_URL: ${{ inputs.server-url }}
        INPUT_SERVER_TOKEN: ${{ inputs.server-token }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
      run: |
        arguments=(--json)
        add() { if [[ -n "$2" ]]; then arguments+=("--$1=$2"); fi; }
        add_lines() { while read -r line; do add "$1" "$line"; done <<< "$2"; }
        add rollback "$INPUT_ROLLBACK"
        add deploy "$INPUT_DEPLOY"
        add release "$INPUT_RELEASE"
        add release-header "$INPUT_RELEASE_HEADER"
        add rollback-to "$INPUT_ROLLBACK_TO"
        add baseline "$INPUT_BASELINE"
        add duration "$INPUT_DURATION"
        add verify "$INPUT_VERIFY"
        add rollback-above "$INPUT_ROLLBACK_ABOVE"
        add page-above "$INPUT_PAGE_ABOVE"
        add latency-above "$INPUT_LATENCY_ABOVE"
        add tolerate "$INPUT_TOLERATE"
        add warmup "$INPUT_WARMUP"
        add control "$INPUT_CONTROL"
        add max-rate "$INPUT_MAX_RATE"
        add deadline "$INPUT_DEADLINE"
        add expect-status "$INPUT_EXPECT_STATUS"
        add file "$INPUT_FILE"
        add state "$INPUT_STATE"
        add_lines header "$INPUT_HEADER"
        add_lines notify "$INPUT_NOTIFY"
        if [[ -n "$INPUT_SERVER_URL" ]]; then export PITBIRD_URL="$INPUT_SERVER_URL"; fi
        if [[ -n "$INPUT_SERVER_TOKEN" ]]; then export PITBIRD_TOKEN="$INPUT_SERVER_TOKEN"; fi
        unset INPUT_SERVER_TOKEN
        case "$INPUT_DRY_RUN" in
          true) arguments+=(--dry-run) ;;
          false) ;;
          *) echo "dry-run takes true or false." >&2; exit 2 ;;
        esac
        # A cancelled job signals only the step's own process, so that must be the guard.
        exec "$RUNNER_TEMP/pitbird/bin/pitbird" guard "${arguments[@]}" -- "$INPUT_TARGET" > "$RUNNER_TEMP/pitbird.json"

    - id: result
      name: Pass on the outcome
      if: always()
      shell: bash
      run: |
        [[ -s "$RUNNER_TEMP/pitbird.json" ]] || exit 0
        "$RUNNER_TEMP/pitbird/bin/python" - "$RUNNER_TEMP/pitbird.json" <<'END'
        import json, os, sys

        with open(sys.argv[1]) as file:
            result = json.load(file)
        os.remove(sys.argv[1])
        if "error" in result:
            result = {"reason": result["error"]["message"]}
        values = {name: " ".join((result.get(name) or "").split()) for name in ("outcome", "reason", "record", "report")}
        line = f"{values['outcome'] or 'error'}: {values['reason']}"
        # The step that failed printed only progress, so the reason goes on the run's page.
        print(f"pitbird: {line}" if values["outcome"] == "promoted" else f"::error title=pitbird guard::{line.replace('%', '%25')}")
        with open(os.environ["GITHUB_OUTPUT"], "a") as outputs:
            outputs.writelines(f"{name}={value}\n" for name, value in values.items())
        END
