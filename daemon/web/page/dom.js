// Views build a new tree each time, of elements and text alone. `patch` then changes only what differs on the
// screen, so focus, a selection and a scroll position all outlive a refresh.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/** @param {Element} element @param {Attributes} attributes @param {Content[]} content */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of content.flat(2)) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export const html = (tag, attributes = {}, ...content) => fill(document.createElement(tag), attributes, content);

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export const svg = (tag, attributes = {}, ...content) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/** Makes the children of `shown` equal those of `wanted`. @param {Node} shown @param {Node} wanted */
export function patch(shown, wanted) {
  const keyed = new Map([...shown.childNodes].map((child) => [keyOf(child), child]));
  const wantedKeys = new Set([...wanted.childNodes].map(keyOf));
  for (const [key, child] of keyed) if (key !== null && !wantedKeys.has(key)) child.remove();

  /** @type {Node | null} */
  let place = shown.firstChild;
  for (const child of [...wanted.childNodes]) {
    const key = keyOf(child);
    /** @type {Node | null | undefined} */
    const candidate = key === null ? place : keyed.get(key);
    /** @type {Node} */
    const kept = candidate?.nodeName === child.nodeName && keyOf(candidate) === key ? candidate : child;
    // Moving the focused element would blur it, so what stands in its way moves instead.
    while (place && place !== kept && kept.contains(document.activeElement)) {
      const obstacle = place;
      place = place.nextSibling;
      shown.appendChild(obstacle);
    }
    if (kept === place) place = place.nextSibling;
    else shown.insertBefore(kept, place);
    if (!kept.isEqualNode(child)) patchNode(kept, child);
  }
  while (place) {
    const surplus = place;
    place = place.nextSibling;
    shown.removeChild(surplus);
  }
}

/** @param {Node} shown @param {Node} wanted */
function patchNode(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const value = wanted instanceof HTMLInputElement || wanted instanceof HTMLSelectElement ? wanted.value : null;
  patch(shown, wanted);
  if (value !== null && "value" in shown && shown.value !== value) shown.value = value;
}
