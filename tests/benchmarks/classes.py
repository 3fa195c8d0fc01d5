"""`audit --classes` on Hadoop's client, beside an ASM visitor. It downloads the jars with Maven."""

import json
import tempfile
from pathlib import Path

from measure import cost, median_turn, relative
from mutation import compare, cpu_seconds

ASM = "/usr/share/java/asm-all.jar"
API, RUNTIME = (f"hadoop-client-{name}" for name in ("api", "runtime"))
KNOWN_BUGS = {
    "hadoop.yarn.QueueInfoProto.maxResourceVCore",
    "hadoop.yarn.QueueInfoProto.minResourceMemory",
    "hadoop.yarn.ReservationDefinitionProto.priority",
}


def classes():
    with tempfile.TemporaryDirectory(prefix="protocov-bench-") as scratch:
        folder, audit = Path(scratch), f"protocov audit -o run --classes {API}-3.4.1.jar"
        download = "mvn -B -q dependency:copy -DoutputDirectory=. -Dartifact=org.apache.hadoop:{}:3.4.1"
        cost(
            folder,
            *map(download.format, (API, RUNTIME)),
            f"javac -cp {ASM} -d . {Path(__file__).with_name('Calls.java')}",
        )
        commands = audit, f"java -cp {ASM}:. Calls {API}-3.4.1.jar"
        times = median_turn([[cpu_seconds(folder, each) for each in commands] for _ in range(5)])
        compare(f"`audit --classes` on {API} 3.4.1; peer: an ASM visitor", *times)
        cost(folder, "protocov gaps run --format json --limit 10")
        if missed := KNOWN_BUGS - {each["name"] for each in json.loads((folder / "output.txt").read_text())["gaps"]}:
            raise SystemExit(f"The audit of Hadoop no longer finds {sorted(missed)}.")
        both = cost(folder, f"{audit} --classes {RUNTIME}-3.4.1.jar")
        relative(f"The same with {RUNTIME}, which has no sites; peer: without it", both, cost(folder, audit))
