// The static report keeps its pages in script elements, and the address after `#` chooses one.
// It filters, sums and sorts as dashboard/rows.py does, from the numbers that each row carries.
(() => {
  const { all, byId, parse, change } = protocov;
  const stored = all("script[data-path]");
  const withCommas = (number) => number.toLocaleString("en-US");
  const plural = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
  const BETWEEN_WORDS = /\([^)]*\)?|:\d+\b|[\s/\\]/;
  let drawn = {}; // the page's element, sort, figures, totals and rows, before any filter
  let plotting;

  protocov.here = () => parse(location.hash.length > 2 ? location.hash : "/overview");
  protocov.visit = ({ pathname, search, hash }, replaces) => {
    history[replaces ? "replaceState" : "pushState"](null, "", `#${pathname}${search}${hash}`);
    show();
  };

  const storedAt = (path, line = 1) => stored.findLast(({ dataset }) => dataset.path === path && dataset.line <= line);

  async function read(element) {
    if (!("packed" in element.dataset)) return JSON.parse(element.textContent);
    const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  }

  function elementFor({ pathname, hash }) {
    try {
      return storedAt(decodeURIComponent(pathname), Number(hash.match(/^#L(\d+)$/)?.[1] ?? 1) || 1) ?? stored[0];
    } catch {
      return stored[0];
    }
  }

  async function show() {
    const address = protocov.here();
    const [element, chosen] = [elementFor(address), address.searchParams];
    byId("tests").close();
    const boxes = protocov.boxesFor(address);
    if (boxes) [byId("search").value, byId("filter").value] = boxes;
    if (element !== drawn.element || chosen.get("sort") !== drawn.sort) {
      const page = await read(element);
      if (protocov.here().href !== address.href) return;
      protocov.draw(page, true);
      byId("controls").replaceChildren(...Object.entries(page.checks).map(checkBox));
      sortBy(chosen.get("sort") ?? "");
      const footer = document.querySelector("tfoot")?.innerHTML;
      drawn = { element, sort: chosen.get("sort"), figures: page.figures, footer, listed: all("#main [data-name]") };
    }
    for (const box of all("#controls input")) box.checked = chosen.has(box.name);
    filter(chosen);
    protocov.arrive(address, parse(address.pathname));
  }

  function checkBox([name, text]) {
    const label = document.createElement("label");
    label.append(Object.assign(document.createElement("input"), { type: "checkbox", name }), text);
    return label;
  }

  function filter(chosen) {
    const words = (chosen.get("q") ?? "").replaceAll("_", "").toLowerCase().split(BETWEEN_WORDS).filter(Boolean);
    const { listed } = drawn;
    const unfolds = chosen.has("all") || words.length > 0;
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
      if (group.dataset.limit) showBest(group, words.at(-1) ?? "");
    }
    const left = listed.filter((each) => !each.hidden);
    for (const each of all("[data-nothing]")) each.hidden = left.length > 0;
    const rows = left.length < listed.length ? left.filter((each) => each.dataset.numbers) : null;
    if (drawn.footer) showTotals(rows);
    clearTimeout(plotting);
    plotting = setTimeout(() => drawn.figures.forEach((figure, at) => plot(figure, all(".chart > div")[at], rows)), 50);
  }

  // This ranks a search as dashboard/pages/search.py does.
  function showBest(group, word) {
    const rank = ({ dataset: { name } }) => (!name.endsWith(word) ? 2 : /[a-z0-9]/.test(name.at(-word.length - 1) ?? "") ? 1 : 0);
    const found = drawn.listed.filter((each) => !each.hidden).sort((a, b) => rank(a) - rank(b));
    for (const each of found.slice(group.dataset.limit)) each.hidden = true;
    group.querySelector("ul").prepend(...found.slice(0, group.dataset.limit));
    group.querySelector("[data-more]").hidden = found.length <= group.dataset.limit;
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
    footer.innerHTML = drawn.footer;
    if (!rows) return;
    const common = Object.fromEntries(rows.flatMap((row) => Object.entries(numbersOf(row).common)));
    const totals = { ...add(rows.map((row) => numbersOf(row).counts)), ...add(Object.values(common)) };
    for (const header of all(".grid th[data-counter]")) {
      const cell = footer.rows[0].cells[header.cellIndex];
      (cell.querySelector("small") ?? cell).textContent = cellText(header.classList[0], totals[header.dataset.counter]);
    }
  }

  async function plot(figure, box, rows) {
    const { data, layout } = structuredClone(figure);
    if (rows && layout.barmode) {
      const bars = add(rows.map((row) => numbersOf(row).bars));
      for (const trace of data) trace.y = trace.x.map((label) => bars[label]?.[trace.name] ?? 0);
    }
    (await Plotly.newPlot(box, data, layout, figureConfig)).on("plotly_click", protocov.followPoint);
  }

  function sortKey(header, row) {
    const shows = header.classList[0];
    const text = row.cells[header.cellIndex].textContent;
    if (!header.dataset.counter) return shows === "name" ? text.toLowerCase() : Number(text.replaceAll(",", ""));
    const [missed, covered] = numbersOf(row).counts[header.dataset.counter] ?? [0, 0];
    if (shows === "ratio") return missed + covered ? covered / (missed + covered) : 2;
    return shows === "total" ? missed + covered : missed * 2 ** 26 + covered;
  }

  function sortBy(sort) {
    const [descending, key] = [sort.startsWith("-"), sort.replace(/^-/, "")];
    const header = all(".grid th[data-sort]").find((each) => each.dataset.sort === key);
    if (!header) return;
    const body = header.closest("table").tBodies[0];
    const keyed = [...body.rows].map((row) => ({ row, key: sortKey(header, row) }));
    keyed.sort((a, b) => (descending ? -1 : 1) * ((a.key > b.key) - (a.key < b.key)));
    for (const { row } of keyed) body.append(row);
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
    header.firstChild.setAttribute("href", `#${protocov.here().pathname}?sort=${descending ? "" : "-"}${key}`);
  }

  async function showTests(number) {
    const { names, sets } = await read(storedAt("tests"));
    const dialog = byId("tests");
    const items = sets[number].map((at) => Object.assign(document.createElement("li"), { textContent: names[at] }));
    dialog.querySelector("h2").textContent = plural(items.length, "test");
    dialog.querySelector("ul").replaceChildren(...items);
    dialog.showModal();
  }

  document.addEventListener("click", (event) => {
    if (!event.target.matches("[data-tests]")) return;
    event.preventDefault();
    showTests(event.target.dataset.tests);
  });
  document.addEventListener("input", ({ target }) => {
    if (target.type === "checkbox") protocov.go(change({ [target.name]: target.checked ? "1" : "" }));
  });
  addEventListener("popstate", show);
  show();
})();
