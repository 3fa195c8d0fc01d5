// Links and forms change the address without reloading, and the server is asked for that page.
//
// The address always names its run, so that a copy of it shows the same one. Whether this tab moves on to each new
// run is kept in the history's state, which a reload keeps and a copy does not.
(() => {
  const TYPING_PAUSE = 150;
  const PATIENCE = 500;
  const LOOK_TIMEOUT = 15000;
  let typing, waiting, scrolling, plotted;
  let asked, answered; // the latest question, and the latest that was answered
  let shown;

  const runOf = (address) => new URL(address, location).searchParams.get("run");
  const isAnswered = () => answered === asked;

  // Null if the server does not answer. Then the page says so, and its controls go back to saying what is drawn.
  async function get(address, signal) {
    try {
      const response = await fetch(address, { signal, cache: "no-store" });
      if (!response.ok) throw new Error(response.statusText);
      const text = await response.text();
      delete document.body.dataset.offline;
      return text;
    } catch {
      document.body.dataset.offline = "";
      for (const form of document.forms) form.reset();
      return null;
    }
  }

  async function ask(how = {}) {
    const address = new URL(location);
    if (history.state?.follows) address.searchParams.delete("run");
    const question = (asked = { ...how, place: history.state?.place });
    clearTimeout(waiting);
    waiting = setTimeout(() => (document.body.ariaBusy = true), PATIENCE);
    const text = await get(`/page?${new URLSearchParams({ address })}`);
    question.hasFailed = text === null;
    if (question === asked && text !== null) show(JSON.parse(text));
  }

  function show(answer) {
    shown = answer;
    answered = asked;
    clearTimeout(waiting);
    document.body.ariaBusy = null;
    history.replaceState({ ...history.state, follows: answer.follows }, "", answer.address + location.hash);
    protocov.draw({ header: answer.header, ...answer.drawing }, asked);
    if (!asked.stays) protocov.land(location.hash.slice(1), asked.place);
    requestAnimationFrame(() => setTimeout(plot, 50));
  }

  // Plotly takes longer than the table, which should not wait for it. A new sort leaves the figure as it was.
  function plot() {
    const { figure } = shown.drawing;
    const text = JSON.stringify(figure);
    if (figure && text !== plotted) dash_clientside.set_props("figure", { figure, clickData: null });
    plotted = text;
  }

  // Asks whether the server is there, and whether anything has changed on its disk.
  async function look() {
    if (!asked) return start();
    const stamp = await get("/stamp", AbortSignal.timeout(LOOK_TIMEOUT));
    if (stamp === null) return;
    if (asked.hasFailed) ask();
    else if (isAnswered() && stamp !== shown.stamp) ask({ stays: true, keepsTyping: true, isRefresh: true });
  }

  function start() {
    if (performance.getEntriesByType("navigation")[0].type === "navigate") history.replaceState(null, "");
    ask();
  }

  function go(address, { replaces = false, chooses = false, ...how } = {}) {
    const follows = !chooses && history.state?.follows && runOf(address) === runOf(location);
    if (isAnswered()) protocov.rememberPlace();
    history[replaces ? "replaceState" : "pushState"]({ follows }, "", address);
    ask(how);
  }

  function addressOf(form) {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
    return form.getAttribute("action") + (query && `?${query}`);
  }

  function submitTyping(form) {
    const isHere = form.getAttribute("action") === location.pathname;
    // One entry in the history for a word, not one for each letter.
    const replaces = isHere && new URLSearchParams(location.search).has("q");
    go(addressOf(form), { replaces, stays: isHere, keepsTyping: true });
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']:not([download])");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    clearTimeout(typing);
    go(link.getAttribute("href"), { stays: "stay" in link.dataset });
  });
  document.addEventListener("input", ({ target: { form, type, name } }) => {
    clearTimeout(typing);
    if (form && type === "search") typing = setTimeout(submitTyping, TYPING_PAUSE, form);
    else if (form && name === "run") go(addressOf(form) + location.hash, { stays: !location.hash, chooses: true });
    else if (form) go(addressOf(form), { stays: true });
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    clearTimeout(typing);
    const form = event.target;
    const isHere = form.getAttribute("action") === location.pathname;
    const isDrawn = isAnswered() && isHere && form.q.value === (new URLSearchParams(location.search).get("q") ?? "");
    if (isDrawn) protocov.openResult();
    else submitTyping(form);
  });
  document.addEventListener(
    "scroll",
    () => {
      clearTimeout(scrolling);
      scrolling = setTimeout(() => isAnswered() && protocov.rememberPlace(), 100);
    },
    true,
  );
  addEventListener("popstate", () => ask());

  window.dash_clientside ??= {};
  window.protocov = window.dash_clientside.protocov ??= {};
  Object.assign(protocov, { go, look: () => void look() });
})();
