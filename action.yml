name: protocov
description: Fail a pull request that leaves protobuf fields, converters or RPCs newly untested.

inputs:
  command:
    description: The test command. It is split into words as a shell would, but no shell runs it.
    required: true
  recorder:
    description: "`run` for Python, `import` for Java, Kotlin and Go, or `proxy`."
    default: run
  options:
    description: Options for the recorder, such as `--audit --mutate`.
    default: ""
  since:
    description: With `--mutate`, the commit or branch since which to mutate.
    default: ""
  baseline:
    description: The baseline file, if the project's settings name none.
    default: ""
  check-options:
    description: Options for `protocov check`, such as `--min field=95`.
    default: ""
  working-directory:
    description: The project's folder.
    default: "."
  comment:
    description: "`false` posts no comment."
    default: "true"
  comment-key:
    description: Gives this job a comment of its own, as in a matrix. Each working directory has one already.
    default: ""
  token:
    description: The token to comment with. It needs the permission `pull-requests` set to `write`.
    default: ${{ github.token }}
  python:
    description: The Python to install protocov with, 3.11 or later. The tests may use another.
    default: python3

outputs:
  run:
    description: The run file, if one was recorded.
    value: ${{ steps.gate.outputs.run }}
  sarif:
    description: The SARIF file, if the run was judged.
    value: ${{ steps.gate.outputs.sarif }}
  protocov:
    description: The installed program, for later steps.
    value: ${{ steps.install.outputs.bin }}/protocov

# Every value reaches a script through its environment, where a shell cannot take it for code.
runs:
  using: composite
  steps:
    - name: Install protocov
      id: install
      shell: bash
      env:
        ACTION_PYTHON: ${{ inputs.python }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/protocov-XXXXXX")
        "$ACTION_PYTHON" -I -m venv "$folder"
        "$folder/bin/pip" install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH"
        echo "bin=$folder/bin" >> "$GITHUB_OUTPUT"

    - name: Record and check
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_BIN: ${{ steps.install.outputs.bin }}
        ACTION_COMMAND: ${{ inputs.command }}
        ACTION_RECORDER: ${{ inputs.recorder }}
        ACTION_OPTIONS: ${{ inputs.options }}
        ACTION_SINCE: ${{ inputs.since }}
        ACTION_BASELINE: ${{ inputs.baseline }}
        ACTION_CHECK_OPTIONS: ${{ inputs.check-options }}
      run: exec "$ACTION_BIN/python" -I -m protocov.cli.action.gate

    # This is a step of its own so that the tests never have the token in their environment.
    - name: Comment
      if: ${{ !cancelled() && inputs.comment != 'false' && steps.gate.outputs.markdown }}
      shell: bash
      env:
        ACTION_BIN: ${{ steps.install.outputs.bin }}
        ACTION_MARKDOWN: ${{ steps.gate.outputs.markdown }}
        ACTION_FOLDER: ${{ inputs.working-directory }}
        ACTION_KEY: ${{ inputs.comment-key }}
        ACTION_TOKEN: ${{ inputs.token }}
      run: exec "$ACTION_BIN/python" -I -m protocov.cli.action.comment
