// What the app and the static report both do: themes, copying, and landing on a line or a field.
window.protocov = Object.assign(window.protocov || {}, {
  land(anchor) {
    document.title = `${document.querySelector("h1")?.textContent ?? ""} · protocov`;
    document.querySelector(".target")?.classList.remove("target");
    const target = anchor && document.getElementById(anchor);
    if (target) {
      target.classList.add("target");
      target.scrollIntoView({ block: "center" });
    }
    return Boolean(target);
  },

  followPoint(click) {
    const link = click?.points?.[0]?.customdata;
    if (link) protocov.go(link);
  },
});

// Storage is refused for some pages opened from disk.
try {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
} catch {}

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-theme-switch]")) {
    const root = document.documentElement.dataset;
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = isDark ? "light" : "dark";
    try {
      localStorage.theme = root.theme;
    } catch {}
  } else if (target.matches("[data-copy]")) {
    const code = target.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      target.textContent = "Selected";
    }
    setTimeout(() => (target.textContent = "Copy"), 1500);
  }
});
