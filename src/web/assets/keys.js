// The keys: `/` goes to the search, the arrows move through its hits, and Escape closes the list of projects.

/**
 * @param {KeyboardEvent} event
 * @returns {void}
 */
export function onKey(event) {
  const query = document.getElementById("query");
  const isTyping = event.target instanceof Element && event.target.matches("input, select, textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    const link = document.querySelector("header nav a[href^=search]");
    if (query) query.focus();
    else if (link instanceof HTMLElement) link.click();
  }
  const switcher = document.querySelector(".switcher[open]");
  if (event.key === "Escape" && switcher) {
    switcher.removeAttribute("open");
    switcher.querySelector("summary")?.focus();
  }
  const stops = [query, ...document.querySelectorAll("a.hit")];
  const at = stops.indexOf(document.activeElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step && at >= 0 ? stops[at + step] : null;
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}
