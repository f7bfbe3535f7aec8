name: Run a pitbird job

on:
  workflow_call:
    inputs:
      source:
        description: The repository that pitbird is installed from, as OWNER/pitbird@REF. The same as in `uses`.
        type: string
        required: true
      server-url:
        description: The pitbird server.
        type: string
        required: true
      job:
        description: The job's id.
        type: string
        required: true
      wait:
        description: Wait for the result, and fail with it. It needs the secret `token`.
        type: boolean
        default: true
      timeout:
        description: How long to wait.
        type: string
        default: 30m
      strict:
        description: When it waits, fail on a degraded result too.
        type: boolean
        default: false
      artifact:
        description: The name under which the JUnit file is kept. pitbird-JOB by default.
        type: string
        default: ""
      runs-on:
        description: The label of a runner that reaches the server.
        type: string
        default: ubuntu-latest
    secrets:
      token:
        description: An editor's token. With a trigger key, a viewer's is enough.
      trigger-key:
        description: One of the job's trigger keys, to start it with.

permissions:
  contents: read

jobs:
  run:
    runs-on: ${{ inputs.runs-on }}
    steps:
      # Given no repository, the checkout would take the caller's, and we would install that.
      - id: source
        name: Read the source
        shell: bash
        env:
          INPUT_SOURCE: ${{ inputs.source }}
        run: |
          if [[ ! "$INPUT_SOURCE" =~ ^([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)@([A-Za-z0-9_./+-]+)$ ]]; then
            echo "source takes OWNER/pitbird@REF." >&2
            exit 2
          fi
          printf 'repository=%s\nref=%s\n' "${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" >> "$GITHUB_OUTPUT"

      - uses: actions/checkout@v4
        with:
          repository: ${{ steps.source.outputs.repository }}
          ref: ${{ steps.source.outputs.ref }}
          path: pitbird-source
          persist-credentials: false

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
          "$RUNNER_TEMP/pitbird/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_WORKSPACE/pitbird-source"

      - name: Run the job
        shell: bash
        env:
          PITBIRD_URL: ${{ inputs.server-url }}
          PITBIRD_TOKEN: ${{ secrets.token }}
          PITBIRD_TRIGGER_KEY: ${{ secrets.trigger-key }}
          INPUT_JOB: ${{ inputs.job }}
          INPUT_WAIT: ${{ inputs.wait }}
          INPUT_TIMEOUT: ${{ inputs.timeout }}
          INPUT_STRICT: ${{ inputs.strict }}
        run: |
          if [[ -n "$PITBIRD_TRIGGER_KEY" ]]; then arguments=(jobs trigger); else arguments=(jobs run); fi
          if [[ "$INPUT_WAIT" == false ]]; then
            arguments+=(--no-wait)
          else
            arguments+=(--wait "--timeout=$INPUT_TIMEOUT" "--junit=$RUNNER_TEMP/pitbird-junit.xml")
            if [[ "$INPUT_STRICT" == true ]]; then arguments+=(--strict); fi
          fi
          # A result quotes its target, whose words the runner must not take for workflow commands.
          resume="$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          "$RUNNER_TEMP/pitbird/bin/pitbird" "${arguments[@]}" -- "$INPUT_JOB" 2>&1

      - name: Keep the JUnit file
        if: ${{ !cancelled() && inputs.wait }}
        uses: actions/upload-artifact@v4
        with:
          name: ${{ inputs.artifact || format('pitbird-{0}', inputs.job) }}
          path: ${{ runner.temp }}/pitbird-junit.xml
          if-no-files-found: ignore
          overwrite: true
