// Links and forms change the URL without reloading. Dash sees the change, and asks the server for that page.
(() => {
  const TYPING_PAUSE = 150;
  let typing;
  let keepScroll = false;
  let shownAt = "";

  // A redraw replaces the control in use, so it is found again by its place, with what was typed meanwhile.
  function replaceKeepingFocus(element, html) {
    const controls = () => [...element.querySelectorAll("input:not([type=hidden]), select, th a, nav a, .tabs a")];
    const active = document.activeElement;
    const index = controls().indexOf(active);
    element.innerHTML = html;
    const twin = controls()[index];
    if (!twin || twin.tagName !== active.tagName || twin.name !== active.name) return;
    twin.focus({ preventScroll: true });
    if (active.type === "search" && keepScroll) {
      twin.value = active.value;
      twin.setSelectionRange(active.selectionStart, active.selectionEnd);
    }
  }

  function Fragment({ id, html }) {
    const element = React.useRef();
    React.useLayoutEffect(() => {
      replaceKeepingFocus(element.current, html);
      if (html && id !== "header") requestAnimationFrame(settle);
    }, [html]);
    return React.createElement("div", { id, ref: element });
  }

  function settle() {
    const landed = shownAt !== location.href && protocov.land(decodeURIComponent(location.hash.slice(1)));
    if (shownAt !== location.href && !landed && !keepScroll) scrollTo(0, 0);
    if (landed || !location.hash) shownAt = location.href;
  }

  function go(url, { stay = false, replace = false } = {}) {
    keepScroll = stay;
    history[replace ? "replaceState" : "pushState"](null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
    // The page may be the same but for its anchor, and then nothing is redrawn.
    if (location.hash) settle();
  }

  function submit(form, isTyping) {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
    const path = form.getAttribute("action");
    // One entry in the history for a word, not one for each letter.
    const replace = isTyping && path === location.pathname && new URLSearchParams(location.search).has("q");
    go(path + (query && `?${query}`), { stay: true, replace });
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    clearTimeout(typing);
    go(link.getAttribute("href"), { stay: "stay" in link.dataset });
  });
  document.addEventListener("input", ({ target: { form, type } }) => {
    clearTimeout(typing);
    if (form && type === "search") typing = setTimeout(submit, TYPING_PAUSE, form, true);
    else if (form) submit(form, false);
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(typing);
    submit(event.target, true);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    document.querySelector("[role=search] [name=q]")?.select();
  });
  addEventListener("popstate", ({ isTrusted }) => {
    if (isTrusted) keepScroll = false;
  });

  // Plotly takes longer than the table, which should not wait for it.
  const afterPaint = (value) => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50, value)));

  window.protocov = Object.assign(window.protocov || {}, { Fragment, afterPaint, go });
})();
