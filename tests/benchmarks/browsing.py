"""The dashboard in Chromium, timed by the page's own clock."""

import statistics
import time

from browser import launched, serving
from measure import row

from support import Project

# Runs an action, and answers with the milliseconds until the frame after `state` has changed.
TIMED = """
const [action, state, done] = [Function(arguments[0]), Function(`return ${arguments[1]}`), arguments[2]];
const [before, start] = [state(), performance.now()];
const look = () => (state() && state() !== before ? setTimeout(() => done(performance.now() - start)) : requestAnimationFrame(look));
action();
look();
"""
FIRST_ROW = "document.querySelector('.grid tbody tr')?.textContent"
LAST_CHART = "[...document.querySelectorAll('.chart:last-child .scatterlayer .point')].length"
TYPE = "const box = document.getElementById('filter'); box.value = '{}'; box.dispatchEvent(new Event('input', {{bubbles: true}}))"
SENT = "return performance.getEntriesByType('resource').reduce((most, each) => Math.max(most, each.name.includes('_dash-update') && each.transferSize), 0)"


def compare(large, small):
    with launched("Chromium", large[0]) as tab:
        ours, peers = (_timings(tab, *each) for each in (large, small))
    for work, (value, unit) in ours.items():
        peer = peers[work][0]
        ratio = f"{value / peer:.2f}× the {'time' if unit == 'ms' else 'size'}"
        row(f"Dashboard: {work}, 100,000 methods; peer: the demo", f"{value:.0f} {unit}", f"{peer:.0f} {unit}", ratio)


def _timings(tab, folder, run):
    def timed(action, state=FIRST_ROW):
        time.sleep(1.5)  # the last action's charts are drawn first
        return tab.driver.execute_async_script(TIMED, action, state)

    def opened(address, title, state):
        tab.open(url + address, title)
        return tab.driver.execute_async_script(
            f"const look = () => ({state} ? arguments[0](performance.now()) : requestAnimationFrame(look)); look()"
        )

    def explored():
        tab.open(f"{url}/code", "Code")
        return timed("document.querySelector('[data-section=explore]').click()", LAST_CHART)

    with serving(Project(folder), run) as url:
        timings = {"first table": [opened("/code", "Code", FIRST_ROW) for _ in range(5)]}
        tab.open(f"{url}/code?show=methods", "Code")
        timings["sorting all methods"] = [timed("document.querySelector('.grid th a').click()") for _ in range(7)]
        words = ("set_", "get_", "clear", "has_", "add_", "merge", "build")
        timings["filtering all methods"] = [timed(TYPE.format(each)) for each in words]
        timings["Explore's three charts"] = [explored() for _ in range(5)]
        medians = {work: (statistics.median(each), "ms") for work, each in timings.items()}
        return medians | {"what Explore sends": (tab.run(SENT) / 1000, "kB")}
