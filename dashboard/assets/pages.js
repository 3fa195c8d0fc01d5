// What the app and the static report both do: draw a page, follow its links, and answer to keys, Copy and the theme.
// Each of them says where the address is kept, by setting `protocov.here` and `protocov.visit`.
window.protocov = (() => {
  const byId = (id) => document.getElementById(id);
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const parse = (link) => new URL(link.replace(/^#/, ""), "http://protocov");
  const typedIn = (address) => address?.searchParams.get("q") ?? "";
  const isBox = ({ id }) => id === "search" || id === "filter";
  const LONG_NAME = /(\S{18,})/;
  const BETWEEN_WORDS = /(?<=[._/(:,[])(?=[^._/:)\s])|(?<=[a-z])(?=[A-Z])/;
  const drawn = {};
  let shown, linkedFrom, entered, typedAt;

  // A browser breaks a long name anywhere or nowhere, unless it is told where.
  function offerBreaks(element) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const long = [];
    while (walker.nextNode()) if (LONG_NAME.test(walker.currentNode.data)) long.push(walker.currentNode);
    const breakable = (name) => {
      const span = Object.assign(document.createElement("span"), { className: "whole" });
      span.append(...name.split(BETWEEN_WORDS).flatMap((word) => [document.createElement("wbr"), word]).slice(1));
      return span;
    };
    for (const text of long) {
      const isCode = text.parentElement.closest("pre, .try, .source td:not(:last-child)");
      if (!isCode) text.replaceWith(...text.data.split(LONG_NAME).map((part, at) => (at % 2 ? breakable(part) : part)));
    }
  }

  // A heading can stick to the window or to a box that scrolls, not to both. So only a table that is too wide gets a box.
  function fit() {
    document.documentElement.style.setProperty("--frame", `${byId("frame")?.offsetHeight}px`);
    const boxes = all(".scroll");
    const overflows = boxes.map((box) => box.firstElementChild.offsetWidth > box.clientWidth + 1);
    boxes.forEach((box, at) => box.classList.toggle("overflows", overflows[at]));
  }

  // A part that is the same is left alone, with whatever the reader has opened or selected in it.
  function draw({ parts, figures, section, under, filter, downloads }, isFresh = false) {
    for (const [id, html] of Object.entries(parts)) {
      if (drawn[id] === html && !isFresh) continue;
      const focused = all("thead a, nav a", byId(id)).indexOf(document.activeElement);
      byId(id).innerHTML = drawn[id] = html;
      offerBreaks(byId(id));
      all("thead a, nav a", byId(id))[focused]?.focus({ preventScroll: true });
    }
    byId("page").dataset.section = section;
    byId("page").classList.toggle("halves", Boolean(parts.side));
    all(".chart").forEach((box, at) => (box.style.cssText = figures[at] ? `display: block; height: ${figures[at].layout.height}px` : ""));
    for (const link of all("header nav a")) link.ariaCurrent = link.dataset.section === under ? "page" : null;
    byId("filter").closest("label").hidden = !filter;
    byId("filter").placeholder = `Filter ${filter}`;
    byId("download")?.toggleAttribute("hidden", !downloads);
    document.title = `${document.querySelector("h1").textContent} · protocov`;
    fit();
  }

  // Goes to where the reader was if they have been here before, and otherwise to the anchor or the top.
  function arrive(address, linksAreFrom = address) {
    const spot = (each) => each && [each.pathname, each.hash, each.searchParams.get("page")].join();
    if (spot(address) !== spot(shown)) {
      document.querySelector(".target")?.classList.remove("target");
      const target = address.hash && byId(decodeURIComponent(address.hash.slice(1)));
      if (target) target.classList.add("target");
      if (history.state?.scrolled) scrollTo(0, history.state.scrolled);
      else if (target) target.scrollIntoView({ block: "center" });
      else scrollTo(0, 0);
    }
    [shown, linkedFrom] = [address, linksAreFrom];
    openIfEntered();
  }

  function go(address, replaces = false) {
    if (!replaces) history.replaceState({ ...history.state, scrolled: scrollY }, "");
    protocov.visit(address, replaces);
  }

  function change(parameters, address = protocov.here()) {
    for (const [key, value] of Object.entries(parameters)) {
      if (value) address.searchParams.set(key, value);
      else address.searchParams.delete(key);
    }
    return address;
  }

  // A link within a page changes only what it was made to change, so it keeps what has been typed or chosen since.
  function follow(link) {
    const [to, now] = [parse(link), protocov.here()];
    const isWithin = to.pathname === now.pathname && to.pathname === linkedFrom.pathname;
    for (const key of isWithin ? new Set([...now.searchParams.keys(), ...linkedFrom.searchParams.keys()]) : []) {
      if (to.searchParams.get(key) === linkedFrom.searchParams.get(key)) change({ [key]: now.searchParams.get(key) }, to);
    }
    if (isBox(document.activeElement)) document.activeElement.blur();
    go(to);
  }

  function followPoint(click) {
    const link = click?.points[0].customdata;
    if (link?.startsWith("?")) go(change(Object.fromEntries(new URLSearchParams(link))));
    else if (link) follow(link);
  }

  // Returns what the search box and the filter box should hold, or null if it was they that changed the address.
  function boxesFor(address) {
    if (address.href === typedAt) return null;
    typedAt = null;
    return address.pathname === "/search" ? [typedIn(address), ""] : ["", typedIn(address)];
  }

  // A word makes one entry in the browser's history, and not one for each letter.
  function type(box, text) {
    const now = protocov.here();
    const isHere = (box === "search") === (now.pathname === "/search");
    const address = change({ q: text, page: "", run: now.searchParams.get("run") }, isHere ? now : parse("/search"));
    const replaces = isHere && Boolean(typedAt);
    typedAt = address.href;
    go(address, replaces);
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

  // Once the page has caught up with the box, Enter opens the chosen result, the only one, or the best of a search.
  function openIfEntered() {
    if (!entered || typedIn(shown) !== entered.value || (entered.id === "search") !== (shown.pathname === "/search")) return;
    const listed = results();
    const chosen = listed.find((each) => each.classList.contains("chosen"));
    const result = chosen ?? (listed.length === 1 || entered.id === "search" ? listed[0] : null);
    entered = null;
    result?.querySelector("a[href]")?.click();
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

  // Storage is refused for some pages opened from disk.
  try {
    if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  } catch {}
  history.scrollRestoration = "manual";
  addEventListener("resize", fit);
  document.addEventListener("toggle", fit, true);
  document.addEventListener("click", (event) => {
    const { target } = event;
    const link = target.closest("a[href^='/'], a[href^='#/']");
    if (target.id === "theme") switchTheme();
    else if (target.matches("[data-copy]")) copy(target);
    else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      follow(link.getAttribute("href"));
    }
  });
  // Plotly would zoom into a tile by itself, over the figure that the click brings. dcc.Graph cannot refuse that.
  document.addEventListener("pointerdown", ({ target }) => {
    const plot = target.closest(".js-plotly-plot");
    plot?.removeAllListeners("plotly_treemapclick");
    plot?.on("plotly_treemapclick", (click) => (followPoint(click), false));
  });
  // The address follows each key at once, so a click that comes right after it finds the filter there.
  document.addEventListener("input", ({ target }) => isBox(target) && type(target.id, target.value));
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    entered = isBox(target) && key === "Enter" ? target : null;
    if (entered) openIfEntered();
    else if (isBox(target) && (key === "ArrowDown" || key === "ArrowUp")) step(key === "ArrowDown" ? 1 : -1);
    else if (key === "/" && !(target.type === "search" && target.selectionStart)) {
      byId("search").focus();
      byId("search").select();
    } else return;
    event.preventDefault();
  });

  return { all, byId, parse, draw, arrive, go, change, followPoint, boxesFor };
})();
