"""`protocov audit --package` on published releases: how long it takes, and how many of its losses are real.

Each loss is model-labelled in `audit_labels.tsv`, from running its script and reading the converter. This section
downloads the releases with pip.
"""

import csv
import sys
import tempfile
from pathlib import Path

from measure import cost, row

from protocov.analytics.store.reader import read_run

LABELS = Path(__file__).with_name("audit_labels.tsv")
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
            cost(
                folder,
                f"{sys.executable} -m venv --without-pip theirs",
                f"pip --python theirs/bin/python install {release}",
            )
            command = f"protocov audit --package {package} --python theirs/bin/python -o audit.protocov"
            taken = cost(folder, f"({command} || test $? = 1)")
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
        row(work, taken, "", f"{len(real)} real and {len(lost - real)} false losses")
