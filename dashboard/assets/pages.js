// What the app and the static report both do: draw a page, keep its place, and answer to keys, Copy and the theme.
(() => {
  const byId = (id) => document.getElementById(id);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const drawn = {};
  const LONG_NAME = /(\S{22,})/;
  const AFTER_SEPARATOR = /(?<=[._/(:,[])(?=[^._/:\s])/;
  const BEFORE_CAPITAL = /(?<=[a-z])(?=[A-Z])/;
  const LETTERS_ACROSS_A_PHONES_CELL = 26;

  function joined(parts, className) {
    const chance = () => Object.assign(document.createElement("wbr"), { className });
    return parts.flatMap((part) => [chance(), part]).slice(1).flat();
  }

  // A browser breaks a dotted name anywhere or nowhere, unless it is told where: after a separator or, on a phone,
  // between the words of a name that would not fit at all. A name that fits on the next line moves there whole.
  function offerBreaks(element) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const long = [];
    while (walker.nextNode()) if (LONG_NAME.test(walker.currentNode.data)) long.push(walker.currentNode);
    const inWords = (part) => (part.length > LETTERS_ACROSS_A_PHONES_CELL ? joined(part.split(BEFORE_CAPITAL), "narrow") : part);
    const breakable = (name) => {
      const span = Object.assign(document.createElement("span"), { className: "whole" });
      span.append(...joined(name.split(AFTER_SEPARATOR).map(inWords), ""));
      return span;
    };
    for (const text of long) {
      const isCode = text.parentElement.closest("pre, option, .try, .source td:not(:last-child)");
      if (!isCode) text.replaceWith(...text.data.split(LONG_NAME).map((part, at) => (at % 2 ? breakable(part) : part)));
    }
  }

  // A redraw replaces the control in use, so it is found again by its place, with what was typed meanwhile.
  function fill(id, html, keepsTyping) {
    const element = byId(id);
    const controls = () => all("input:not([type=hidden]), select, th a, nav a, .tabs a", element);
    const active = document.activeElement;
    const index = controls().indexOf(active);
    element.innerHTML = drawn[id] = html;
    offerBreaks(element);
    const twin = controls()[index];
    if (!twin || twin.tagName !== active.tagName || twin.name !== active.name) return;
    twin.focus({ preventScroll: true });
    if (active.type === "search" && keepsTyping) {
      twin.value = active.value;
      twin.setSelectionRange(active.selectionStart, active.selectionEnd);
    }
  }

  // A heading can stick to the window or to a box that scrolls, not to both. So only a table that is too wide gets a box.
  function fit() {
    document.documentElement.style.setProperty("--frame", `${byId("frame")?.offsetHeight}px`);
    const boxes = all(".scroll");
    const overflows = boxes.map((box) => box.firstElementChild.offsetWidth > box.clientWidth + 1);
    boxes.forEach((box, at) => box.classList.toggle("overflows", overflows[at]));
  }

  // On a refresh, a part that is the same is left alone, with whatever the reader has opened or selected in it.
  function draw({ figure, under, ...parts }, { keepsTyping = false, isRefresh = false } = {}) {
    for (const [id, html] of Object.entries(parts)) if (!isRefresh || drawn[id] !== html) fill(id, html, keepsTyping);
    byId("page").className = parts.side ? "halves" : "";
    byId("chart").style.cssText = figure ? `display: block; height: ${figure.layout.height + 2}px` : "";
    for (const link of all("header nav a")) link.ariaCurrent = link.dataset.section === under ? "page" : null;
    document.title = `${document.querySelector("h1").textContent} · protocov`;
    fit();
  }

  const remember = (more) => history.replaceState({ ...history.state, ...more }, "");
  const scrollers = () => [document.scrollingElement, ...all(".overflows")];
  const rememberPlace = () => remember({ place: scrollers().map((each) => [each.scrollLeft, each.scrollTop]) });

  // Where the reader was, if they have been here before. Otherwise at the anchor, or at the top.
  function land(anchor, place) {
    document.querySelector(".target")?.classList.remove("target");
    const target = anchor && byId("main").querySelector(`#${CSS.escape(decodeURIComponent(anchor))}`);
    if (target) target.classList.add("target");
    if (place) scrollers().forEach((each, at) => each.scrollTo(...(place[at] ?? [0, 0])));
    else if (target) target.scrollIntoView({ block: "center" });
    else scrollTo(0, 0);
  }

  const results = () => all("#main :is(.grid tbody tr, [data-name])").filter((each) => each.checkVisibility());

  function step(by) {
    const listed = results();
    const at = listed.findIndex((each) => each.classList.contains("chosen"));
    document.querySelector(".chosen")?.classList.remove("chosen");
    const next = listed[Math.min(Math.max(at + by, 0), listed.length - 1)];
    next?.classList.add("chosen");
    next?.scrollIntoView({ block: "nearest" });
  }

  // The result that the arrows chose, or the only one, or the best of a search.
  function openResult() {
    const listed = results();
    const isPlain = listed.length === 1 || byId("main").querySelector(".results [data-name]");
    const chosen = listed.find((each) => each.classList.contains("chosen")) ?? (isPlain && listed[0]);
    if (chosen) chosen.querySelector("a[href]")?.click();
  }

  function switchTheme() {
    const root = document.documentElement.dataset;
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = isDark ? "light" : "dark";
    try {
      localStorage.theme = root.theme;
    } catch {}
  }

  async function copy(button) {
    const code = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  function followPoint(click) {
    const link = click?.points?.[0]?.customdata;
    if (link) protocov.go(link);
  }

  // Storage is refused for some pages opened from disk.
  try {
    if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  } catch {}
  history.scrollRestoration = "manual";
  addEventListener("resize", fit);
  document.addEventListener("toggle", fit, true);
  document.addEventListener("click", ({ target }) => {
    if (target.closest("[data-theme-switch]")) switchTheme();
    else if (target.matches("[data-copy]")) copy(target);
  });
  document.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by && event.target.type === "search") step(by);
    else if (event.key === "/" && !event.target.matches("input, select")) document.querySelector("[type=search]")?.select();
    else return;
    event.preventDefault();
  });

  // Dash calls the functions of this namespace by name.
  window.dash_clientside ??= {};
  window.protocov = window.dash_clientside.protocov ??= {};
  Object.assign(protocov, { draw, land, remember, rememberPlace, openResult, followPoint });
})();
