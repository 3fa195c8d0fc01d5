"""A dashboard in a process of its own, and Chromium or Firefox to drive it."""

import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder

from support import PROTOCOV, environment, require

BROWSERS = ("Chromium", "Firefox")
_PATIENCE = 60  # in seconds, which only a failure uses up
# A new chart fits itself to its box a moment after it is drawn, and Plotly loses a click that falls into that.
_WATCH_FOR_A_LOST_CLICK = """
const [plot, address] = [arguments[0].closest('.js-plotly-plot'), location.href];
let wasRedrawn, wasClicked;
plot.once('plotly_afterplot', () => (wasRedrawn = true));
plot.once('plotly_click', () => (wasClicked = true));
window.clickWasLost = () => wasRedrawn && !wasClicked && location.href === address;
"""


@contextmanager
def serving(project, *arguments, port=0):
    command = [*PROTOCOV, "serve", "--no-browser", "--port", str(port), *map(str, arguments)]
    with subprocess.Popen(command, cwd=project.path, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1].rstrip("/")
        finally:
            server.terminate()


@contextmanager
def launched(name, downloads):
    """The drivers are named, so that selenium never goes to fetch one."""
    if name == "Firefox":
        program = Path(require(shutil.which("firefox"), "Firefox"))
        service = webdriver.FirefoxService(require(shutil.which("geckodriver"), "geckodriver"))
        options = webdriver.FirefoxOptions()
        options.binary_location = str(program.resolve())
        options.add_argument("-headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        start = webdriver.Firefox
    else:
        service = webdriver.ChromeService(require(shutil.which("chromedriver"), "Chromium, with its driver,"))
        options = webdriver.ChromeOptions()
        for argument in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
            options.add_argument(argument)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        start = webdriver.Chrome
    options.enable_bidi = True  # for a view as narrow as a phone's, which no window is
    with start(options, service) as driver:
        yield Tab(driver, downloads)


def until(get, expected=True):
    """Waits for `get()` to give what is expected, or for True anything true, and fails with what it gave."""
    deadline, found = time.monotonic() + _PATIENCE, None
    while time.monotonic() < deadline:
        with suppress(WebDriverException):  # such as an element that was drawn again meanwhile
            found = get()
            if found == expected or (expected is True and found):
                return found
        time.sleep(0.03)
    raise AssertionError(f"{found!r} is not {expected!r}")


class Tab:
    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.run = driver, downloads, driver.execute_script

    def open(self, url, title, width=1280):
        self.driver.get("about:blank")
        context = self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport={"width": width, "height": 900})
        self.driver.get(url)
        self.watch(title)

    def watch(self, title):
        """Keeps the errors of a page that has just been loaded."""
        self.run("window.errors = []; onerror = onunhandledrejection = console.error = (e) => errors.push(`${e.reason ?? e.message ?? e}`)")  # fmt: skip
        self.shows("h1", [title])

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.textContent.trim())"
        return self.run(script, selector)

    def shows(self, selector, expected):
        until(lambda: self.texts(selector), expected)

    def find(self, selector, text=""):
        script = "return [...document.querySelectorAll(arguments[0])].find(e => e.checkVisibility() && e.textContent.includes(arguments[1]))"
        return until(lambda: self.run(script, selector, text))

    def click(self, selector, text=""):
        until(lambda: self._centred(selector, text).click() or True)

    def point_at(self, selector, text="", clicks=True, at=(0.5, 0.5)):
        """Uses the mouse where an element of a chart is, since another lies over it. Plotly clicks what it labels."""

        def spot(element):
            box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
            return int(box["x"] + box["width"] * at[0]), int(box["y"] + box["height"] * at[1])

        def is_done():
            element = self._centred(selector, text)
            self.run(_WATCH_FOR_A_LOST_CLICK, element)
            x, y = spot(element)
            actions = ActionBuilder(self.driver, duration=0)
            actions.pointer_action.move_to_location(x + 1, y).move_to_location(x, y)
            actions.perform()
            # Plotly puts a hover off by 50 ms, and loses a click that it falls into. A later timer always comes after.
            self.driver.execute_async_script("setTimeout(arguments[0], 120)")
            label = self.run("return arguments[0].closest('.chart').querySelector('.hovertext')", element)
            if not label or spot(element) != (x, y):
                return False
            if clicks:
                ActionChains(self.driver).click().perform()
            return not (clicks and self.run("return clickWasLost()"))

        until(is_done)

    def choose(self, menu, text):
        self.click(f"{menu} button")
        self.click(".dash-dropdown-option", text)

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def _centred(self, selector, text):
        element = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element
