// Makes a part of the page equal to a newer copy by changing only what differs. A node that stays keeps its selection
// and its focus, and what the user typed, ticked or unfolded is theirs.

/**
 * @param {Node} node
 * @returns {string}
 */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

/**
 * Pairs the children by their ids, and those without one by their order.
 * @param {Element} shown
 * @param {Element} fresh
 * @returns {void}
 */
function morphChildren(shown, fresh) {
  const unpaired = new Set(shown.childNodes);
  const byId = new Map([...shown.children].map((child) => [child.id, child]));
  const nameless = [...shown.childNodes].filter((child) => !idOf(child));
  let nextNameless = 0;
  const wanted = [...fresh.childNodes].map((child) => {
    const isAlike = (/** @type {Node | undefined} */ own) => own?.nodeName === child.nodeName;
    const partner = idOf(child) ? byId.get(idOf(child)) : undefined;
    const at = idOf(child) ? -1 : nameless.findIndex((own, at) => at >= nextNameless && isAlike(own));
    if (at >= 0) nextNameless = at + 1;
    const own = partner ?? nameless[at];
    if (!own || !isAlike(own) || !unpaired.delete(own)) return child;
    morph(own, child);
    return own;
  });
  for (const gone of unpaired) gone.remove();
  // A node that is moved loses its focus, so the others are moved around the one that has it.
  let next = shown.firstChild;
  for (const child of wanted) {
    while (next && next !== child && child.parentNode === shown && child.contains(document.activeElement)) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (child === next) next = next.nextSibling;
    else shown.insertBefore(child, next);
  }
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {void}
 */
export function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown instanceof Element && fresh instanceof Element) {
    copyAttributes(shown, fresh);
    morphChildren(shown, fresh);
  } else {
    shown.nodeValue = fresh.nodeValue;
  }
}
