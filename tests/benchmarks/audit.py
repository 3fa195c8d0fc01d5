"""`protocov audit --package` on published packages: its CPU against protocov's last release, and its real losses.

Each loss is model-labelled in `audit_labels.tsv`, from running its script and reading the converter. This section
downloads the packages with pip. So that both start alike, it installs the last commit and the release from git.
"""

import csv
import sys
import tempfile
from pathlib import Path

from measure import cost, cpu_in_turns, row

from protocov.analytics.store.reader import read_run

LABELS = Path(__file__).with_name("audit_labels.tsv")
REPOSITORY = f"git+{Path(__file__).parents[2].as_uri()}"
RELEASES = {
    "a2a-sdk==1.1.0": "a2a",
    "a2a-sdk==1.4.1": "a2a",
    "onnx-ir==1.2.0": "onnx_ir",
    "qdrant-client==1.18.0": "qdrant_client",
}


def audit():
    with LABELS.open(newline="", encoding="utf-8") as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    for release, package in RELEASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for name, wanted in (("theirs", release), ("ours", REPOSITORY), ("peer", f"{REPOSITORY}@52e6149")):
                cost(folder, f"{sys.executable} -m venv --without-pip {name}")
                cost(folder, f"pip --python {name}/bin/python install {wanted}")
            command = f"protocov audit --package {package} --python theirs/bin/python -o"
            commands = f"ours/bin/{command} audit.protocov", f"peer/bin/{command} peer.protocov"
            ours, peer = cpu_in_turns(folder, *(f"({each} || test $? = 1)" for each in commands), repeats=5)
            run = read_run(folder / "audit.protocov")
        lost = {finding.declared or f"{verdict.record}.{finding.field}" for verdict, finding in run.losses()}
        known = {each["field"]: each["label"] for each in labels if release in each["releases"].split()}
        real = {name for name, label in known.items() if label == "real"}
        if missed := real - lost:
            raise SystemExit(f"The audit of {release} no longer finds {sorted(missed)}.")
        if unlabelled := lost - known.keys():
            raise SystemExit(f"Check these losses of {release}, and add them to {LABELS.name}: {sorted(unlabelled)}")
        pairs = sum(verdict.status != "skipped" for verdict in run.verdicts)
        work = f"Auditing {release.replace('==', ' ')}, {pairs} pairs"
        found = f"{len(real)} real and {len(lost - real)} false losses"
        row(work, f"{ours:.1f} s of CPU", f"{peer:.1f} s of CPU", f"{ours / peer:.2f}× the CPU, {found}")
