// The static report keeps its pages in script elements. The address after `#` chooses one.
(() => {
  const stored = [...document.querySelectorAll("script[data-path]")];
  const byId = (id) => document.getElementById(id);

  async function textOf(element) {
    if (!("packed" in element.dataset)) return JSON.parse(element.textContent);
    const bytes = Uint8Array.from(atob(element.textContent), (letter) => letter.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  }

  async function show() {
    const [address, anchor = ""] = location.hash.slice(1).split("#");
    const path = decodeURIComponent(address) || "/overview";
    const line = /^L\d+$/.test(anchor) ? Number(anchor.slice(1)) : 1;
    const element = stored.findLast(({ dataset }) => dataset.path === path && dataset.line <= line) ?? stored[0];
    const text = await textOf(element);
    const cut = text.indexOf("\n");
    const { top, figure, layout } = JSON.parse(text.slice(0, cut));
    byId("top").innerHTML = top;
    byId("main").innerHTML = text.slice(cut);
    byId("page").className = figure ? layout : "";
    byId("chart").hidden = !figure;
    for (const link of document.querySelectorAll("header nav a")) {
      link.ariaCurrent = `#${path}/`.startsWith(`${link.getAttribute("href")}/`) ? "page" : null;
    }
    if (!protocov.land(anchor)) scrollTo(0, 0);
    if (figure) {
      byId("figure").style.height = `${figure.layout.height}px`;
      (await Plotly.newPlot("figure", figure.data, figure.layout, figureConfig)).on("plotly_click", protocov.followPoint);
    }
  }

  function sortBy(header) {
    const body = header.closest("table").tBodies[0];
    const isName = header.classList.contains("name");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : !isName;
    const value = (row) => row.cells[header.cellIndex].textContent;
    const number = (row) => parseFloat(value(row).replaceAll(",", "")) || 0;
    const ascending = (a, b) => (isName ? value(a).localeCompare(value(b)) : number(a) - number(b));
    body.append(...[...body.rows].sort((a, b) => (descending ? ascending(b, a) : ascending(a, b))));
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
  }

  document.addEventListener("click", ({ target }) => {
    if (target.matches(".grid th button")) sortBy(target.parentElement);
  });
  document.addEventListener("input", ({ target }) => {
    const word = target.value.toLowerCase();
    for (const row of document.querySelectorAll(".grid tbody tr")) row.hidden = !row.textContent.toLowerCase().includes(word);
  });
  document.addEventListener("submit", (event) => event.preventDefault());
  protocov.go = (link) => (location.hash = link);
  addEventListener("hashchange", show);
  show();
})();
