"""The steps of action.yml, with protocov installed by the first of them."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from github import ACTION, Api, Job
from support import FIXTURES, QUICK, ROOT, Project, require

pytestmark = pytest.mark.xdist_group("action")
INSTALL, *STEPS = ACTION["runs"]["steps"]
SCHEMA = 'syntax = "proto3";\npackage shop;\nmessage Order {\n  string id = 1;\n%s}\n'
TEST = "import shop_pb2; assert shop_pb2.Order(id='a').id"
PULL_REQUEST = {"pull_request": {"number": 7}}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("the runner's")
    ignored = shutil.ignore_patterns(".*", "build", "target", "tests", "*.egg-info", "protocov-*")
    checkout = shutil.copytree(ROOT, home / "action", ignore=ignored)
    job = Job(Project(home / "workspace").path, {"python": sys.executable}, GITHUB_ACTION_PATH=str(checkout))
    result = job.run([INSTALL])
    require("No matching distribution" not in result.log, "What pip needs to download")
    assert result.status == 0, result.log
    return {name: value for name, value in job.values.items() if name.startswith("steps.")}


@pytest.fixture
def api():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def shop(project):
    project.with_pb2(SCHEMA % "").write("check.py", TEST)
    project.run("python", "check.py")
    project.cli("check", "--update-baseline", "baseline.txt")
    return project


@pytest.fixture
def act(installed, api, project):
    def run(event=PULL_REQUEST, workspace=project.path, variables=None, **inputs):
        given = {"command": "python check.py", "baseline": "baseline.txt"} | inputs
        inputs = {name.replace("_", "-"): value for name, value in given.items()}
        return Job(workspace, inputs, event, installed, GITHUB_API_URL=api.url, **QUICK, **variables or {}).run(STEPS)

    return run


def test_one_comment_follows_the_gate(shop, act, api):
    for _ in range(130):
        api.add("Looks good.", {"login": "reviewer", "type": "User"})
    passed = act()
    assert passed.status == 0 and "✅" in api.comments[-1]["body"], passed.log

    shop.with_pb2(SCHEMA % "  string coupon = 2;\n")
    failed = act()
    assert failed.status == 1 and len(api.comments) == 131
    assert api.comments[-1]["body"].partition("\n")[2] == failed.summary and "shop.Order.coupon" in failed.summary
    assert failed.log.count("::error file=shop.proto,line=5,") == 1
    [result] = json.loads(Path(failed.sarif).read_text())["runs"][0]["results"]
    assert result["fingerprints"] == {"protocov/v1": "field pb2 shop.Order.coupon"}
    assert "shop.Order" in shop.shell(failed.protocov, "report", failed.run).stdout


@pytest.mark.parametrize("coupon", ["", "  string coupon = 2;\n"])
def test_a_forks_token_costs_only_the_comment(shop, act, api, coupon):
    shop.with_pb2(SCHEMA % coupon)
    result = act(token="read-only")
    assert result.status == bool(coupon) and not api.comments and "protocov:" in result.summary
    assert Path(result.sarif).exists() and re.search("::warning.*403.*a fork's pull request", result.log)


def test_a_broken_api_costs_only_the_comment(shop, act, api):
    api.is_broken = True
    result = act()
    assert result.status == 0 and re.search("::warning.*502", result.log)


def test_a_push_or_comment_false_leaves_the_api_alone(shop, act, api):
    assert act(event={"ref": "refs/heads/main"}).status == act(comment="False").status == 0 and not api.requests


@pytest.mark.parametrize("token", ["workflow-token", "personal-token"])
def test_another_persons_comment_with_the_marker_is_left_alone(shop, act, api, token):
    act(token=token)
    copied = api.comments.pop()["body"].partition("\n")[0] + "\nMine."
    api.add(copied, {"login": "contributor", "type": "User"})
    act(token=token)
    act(token=token)
    assert [each["body"] == copied for each in api.comments] == [True, False]


def test_each_folder_and_key_has_its_own_comment(shop, act, api):
    shop.with_pb2(SCHEMA % "  string coupon = 2;\n")
    for folder, key in (("project", ""), ("./project/", ""), ("project", "3.12 -->")):
        result = act(workspace=shop.path.parent, working_directory=folder, comment_key=key)
    assert len(api.comments) == 2 and "::error file=project/shop.proto," in result.log


def test_inputs_and_branch_names_stay_text_and_the_tests_get_no_token(shop, act):
    odd = "$(touch ran) `touch ran`; touch ran \"'"
    shutil.copy(shop.path / "baseline.txt", shop.path / odd)
    shop.write("check.py", f"{TEST}\nimport os, sys; print(sys.argv[1:], 'workflow-token' in str(os.environ))")
    result = act(
        command="python check.py \\\n '$(touch ran)' \"a; b\"",
        baseline=odd,
        comment_key=odd,
        options="--label '$(touch ran)'",
        variables={"GITHUB_HEAD_REF": odd, "GITHUB_BASE_REF": odd},
    )
    assert result.status == 0 and "['$(touch ran)', 'a; b'] False" in result.log
    assert f"--since {odd}: " in act(options="--mutate --no-isolation", since=odd).log
    assert not list(shop.path.parent.rglob("ran"))
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"command": ""}, "The input command is empty"),
        ({"command": "true && false"}, "must be one command"),
        ({"command": "true\nfalse"}, "must be one command"),
        ({"options": "--label 'a"}, "Check its quotes"),
        ({"options": "--nonsense"}, "saved no run"),
        ({"recorder": "serve"}, "Set it to run, import or proxy"),
        ({"recorder": "import", "command": "false"}, "failed with exit status 1"),
        ({"recorder": "import", "command": "no-such-program"}, "Cannot run no-such-program"),
        ({"baseline": "missing.txt"}, "missing.txt"),
    ],
)
def test_without_a_verdict_the_step_fails_and_the_comment_says_why(shop, act, api, inputs, said):
    result = act(**inputs)
    assert result.status == 2 and not result.sarif and "Traceback" not in result.log
    assert said in result.summary and api.comments[0]["body"].endswith(result.summary)


def test_failed_tests_fail_the_step_even_if_the_gate_only_warns(shop, act, api):
    shop.write("check.py", f"{TEST}; raise SystemExit(3)")
    assert act(check_options="--warn-only").status == 3 and "exit status 3" in api.comments[0]["body"]


def test_import_follows_the_command(project, act, api):
    shutil.copytree(FIXTURES / "till", project.path / "till")
    inputs = {"recorder": "import", "options": "made.xml --schema till/till.proto", "baseline": ""}
    result = act(command="cp till/jacoco.xml made.xml", check_options="--fail-under 100", **inputs)
    assert result.status == 1 and "Evidence: import" in api.comments[0]["body"]


def test_actionlint_accepts_the_manuals_workflow_and_the_steps(project):
    actionlint = require(shutil.which("actionlint"), "actionlint")
    shown = re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / "github.md").read_text(), re.S)[1]
    project.write(".github/workflows/manual.yml", shown.replace("OWNER/protocov@REF", "./"))
    shutil.copy(ROOT / "action.yml", project.path)
    # actionlint reads only an action's inputs and outputs, so its steps are also given to it as a workflow's.
    outputs = {name: each["value"] for name, each in ACTION["outputs"].items()}
    workflow = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": [INSTALL, *STEPS]}},
    }
    project.write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    project.shell("git", "init", "-q")
    project.shell(actionlint)
    project.write(".github/workflows/manual.yml", shown.replace("OWNER/protocov@REF", "./").replace("command", "typo"))
    assert 'missing input "command"' in project.shell(actionlint, status=1).stdout
