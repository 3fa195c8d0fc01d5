// The callbacks of dashboard/app.py that run in the browser.
//
// A tab that follows the newest run asks for addresses without one. The address bar then gets the run's key, so that a
// copy shows the same run, and the history's state says that the key was not chosen. A reload keeps that state.
(() => {
  const { parse, change } = protocov;
  const local = ({ pathname, search, hash }) => pathname + search + hash;
  const inTheBar = () => parse(local(location));
  const LOOKS_UNANSWERED = 3;

  protocov.here = () => (history.state?.follows ? change({ run: "" }, inTheBar()) : inTheBar());
  protocov.visit = (address, replaces) => {
    history[replaces ? "replaceState" : "pushState"](null, "", local(address));
    dash_clientside.set_props("address", { href: location.href });
  };

  // This comes before dcc.Location reads the address.
  const dropFollowedRun = () => history.replaceState(history.state, "", local(protocov.here()));
  if (performance.getEntriesByType("navigation")[0].type === "navigate") history.replaceState(null, "");
  dropFollowedRun();
  addEventListener("popstate", dropFollowedRun);

  const triggers = () => dash_clientside.callback_context.triggered;
  window.dash_clientside ??= {};
  dash_clientside.protocov = {
    async draw(drawing, plotted) {
      const charts = protocov.byId("charts").style;
      if (drawing.section !== protocov.byId("page").dataset.section) charts.opacity = 0; // they are another page's
      protocov.draw(drawing);
      if (drawing.followed && !protocov.here().searchParams.has("run")) {
        const named = change({ run: drawing.followed });
        history.replaceState({ ...history.state, follows: true }, "", local(named));
      }
      protocov.arrive(parse(drawing.address));
      // Plotly takes longer than the table, which should not wait for it.
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50)));
      charts.opacity = "";
      const isNew = (figure, old) => figure && JSON.stringify(figure) !== JSON.stringify(old);
      return plotted.map((old, at) => (isNew(drawing.figures[at], old) ? drawing.figures[at] : dash_clientside.no_update));
    },
    fillBoxes: () => protocov.boxesFor(protocov.here()) ?? dash_clientside.no_update,
    choose() {
      const key = dash_clientside.callback_context.triggered_id?.parameter;
      const value = key && String(triggers()[0].value ?? "");
      if (key && value !== (protocov.here().searchParams.get(key) ?? "")) protocov.go(change({ [key]: value, page: "" }));
    },
    followPoint() {
      const click = triggers()[0]?.value;
      if (!click) return;
      // Otherwise a second click on the same point would be no change.
      dash_clientside.set_props(dash_clientside.callback_context.triggered_id, { clickData: null });
      protocov.followPoint(click);
    },
    isAnswering: (looks, answered) => looks - (answered ?? 0) < LOOKS_UNANSWERED,
  };
})();
