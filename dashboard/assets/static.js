// The static report keeps its pages in script elements, and the address after `#` chooses one.
// It filters, sums and sorts as dashboard/rows.py does, from the numbers that each row carries.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const stored = all("script[data-path]");
  const byId = (id) => document.getElementById(id);
  const withCommas = (number) => number.toLocaleString("en-US");
  const plural = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
  let whole; // the page's figure and totals, before any filter
  let scrolling;

  async function read(path, line = 1) {
    const element = stored.findLast(({ dataset }) => dataset.path === path && dataset.line <= line) ?? stored[0];
    if (!("packed" in element.dataset)) return JSON.parse(element.textContent);
    const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  async function show() {
    clearTimeout(scrolling);
    const { hash } = location;
    const [address, anchor = ""] = hash.slice(1).split("#");
    const [path, query] = address.split("?");
    const page = await read(decodeURIComponent(path), /^L\d+$/.test(anchor) ? Number(anchor.slice(1)) : 1);
    if (location.hash !== hash) return;
    protocov.draw(page);
    whole = { figure: page.figure, footer: document.querySelector("tfoot")?.innerHTML };
    const chosen = new URLSearchParams(history.state?.filters ?? query);
    for (const input of all(".filters input")) {
      if (input.type === "checkbox") input.checked = chosen.has(input.name);
      else input.value = chosen.get(input.name) ?? "";
    }
    filter(chosen);
    protocov.land(anchor, history.state?.place);
  }

  function filter(chosen) {
    const words = (chosen.get("q") ?? "").replaceAll("_", "").toLowerCase().split(/\s+/).filter(Boolean);
    const unfolds = chosen.has("all") || words.length > 0;
    const listed = all("#main [data-name]");
    for (const each of listed) {
      const { name, gaps, folded } = each.dataset;
      const isWanted = (gaps !== undefined || !chosen.has("untested")) && (folded === undefined || unfolds);
      each.hidden = !isWanted || !words.every((word) => name.includes(word));
    }
    for (const group of all("#main [data-group]")) {
      const found = all("[data-name]:not([hidden])", group);
      const count = found.length;
      const label = group.querySelector("[data-count]");
      if (label) label.textContent = label.dataset.count ? plural(count, label.dataset.count) : withCommas(count);
      group.hidden = !count;
      if (!group.dataset.limit) continue;
      for (const each of found.slice(group.dataset.limit)) each.hidden = true;
      group.querySelector("[data-more]").hidden = count <= group.dataset.limit;
    }
    const left = listed.filter((each) => !each.hidden);
    for (const each of all("[data-nothing]")) each.hidden = left.length > 0;
    const rows = left.length < listed.length ? left.filter((each) => each.dataset.numbers) : null;
    if (whole.footer) showTotals(rows);
    if (whole.figure) plot(rows);
  }

  const numbersOf = (row) => (row.numbers ??= JSON.parse(row.dataset.numbers));

  function add(parts) {
    const sums = {};
    for (const [name, [missed, covered]] of parts.flatMap(Object.entries)) {
      sums[name] ??= { missed: 0, covered: 0 };
      sums[name].missed += missed;
      sums[name].covered += covered;
    }
    return sums;
  }

  function cellText(shows, { missed, covered } = { missed: 0, covered: 0 }) {
    const total = missed + covered;
    if (shows === "ratio") return total ? `${Math.floor((100 * covered) / total)}%` : "n/a";
    if (shows === "bar") return total ? `${withCommas(missed)} of ${withCommas(total)}` : "";
    return withCommas(shows === "missed" ? missed : total);
  }

  // Without `rows`, no filter hides anything.
  function showTotals(rows) {
    const footer = document.querySelector("tfoot");
    footer.innerHTML = whole.footer;
    if (!rows) return;
    const common = Object.fromEntries(rows.flatMap((row) => Object.entries(numbersOf(row).common)));
    const totals = { ...add(rows.map((row) => numbersOf(row).counts)), ...add(Object.values(common)) };
    for (const header of all(".grid th[data-counter]")) {
      const cell = footer.rows[0].cells[header.cellIndex];
      (cell.querySelector("small") ?? cell).textContent = cellText(header.classList[0], totals[header.dataset.counter]);
    }
  }

  async function plot(rows) {
    const { data, layout } = structuredClone(whole.figure);
    if (rows) {
      const bars = add(rows.map((row) => numbersOf(row).bars));
      for (const trace of data) trace.y = trace.x.map((label) => bars[label]?.[trace.name] ?? 0);
    }
    (await Plotly.newPlot("figure", data, layout, figureConfig)).on("plotly_click", protocov.followPoint);
  }

  function sortKey(header, row) {
    const shows = header.classList[0];
    const text = row.cells[header.cellIndex].textContent;
    if (!header.dataset.counter) return shows === "name" ? text.toLowerCase() : Number(text.replaceAll(",", ""));
    const [missed, covered] = numbersOf(row).counts[header.dataset.counter] ?? [0, 0];
    if (shows === "ratio") return missed + covered ? covered / (missed + covered) : 2;
    return shows === "total" ? missed + covered : missed * 2 ** 26 + covered;
  }

  function sortBy(header) {
    const body = header.closest("table").tBodies[0];
    const descending = header.ariaSort ? header.ariaSort === "ascending" : !header.matches(".name, .ratio");
    const keyed = [...body.rows].map((row) => ({ row, key: sortKey(header, row) }));
    keyed.sort((a, b) => (descending ? -1 : 1) * ((a.key > b.key) - (a.key < b.key)));
    for (const { row } of keyed) body.append(row);
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
  }

  async function showTests(number) {
    const { names, sets } = await read("tests");
    const dialog = byId("tests");
    const items = sets[number].map((at) => Object.assign(document.createElement("li"), { textContent: names[at] }));
    dialog.querySelector("h2").textContent = plural(items.length, "test");
    dialog.querySelector("ul").replaceChildren(...items);
    dialog.showModal();
  }

  document.addEventListener("click", (event) => {
    const { target } = event;
    if (target.matches(".grid th button")) sortBy(target.parentElement);
    else if (target.matches("[data-tests]")) {
      event.preventDefault();
      showTests(target.dataset.tests);
    } else if (target.closest("a[href]")) protocov.rememberPlace();
  });
  document.addEventListener("input", ({ target }) => {
    const chosen = new URLSearchParams(new FormData(target.form));
    protocov.remember({ filters: chosen.toString() });
    filter(chosen);
  });
  document.addEventListener("submit", (event) => {
    if (event.target.method === "dialog") return;
    event.preventDefault();
    protocov.openResult();
  });
  document.addEventListener(
    "scroll",
    () => {
      clearTimeout(scrolling);
      scrolling = setTimeout(protocov.rememberPlace, 100);
    },
    true,
  );
  protocov.go = (link) => (location.hash = link);
  addEventListener("hashchange", show);
  show();
})();
