// Where the reader is, all of it kept in the address: #/load/Sales_Orders?run=41

import { queryString } from "./api.js";

/** @typedef {{view: string, subject: string, parameters: Record<string, string>}} Place */

/** @returns {Place} */
export function currentPlace() {
  const [, view, subject, query] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/) ?? [];
  const parameters = Object.fromEntries(new URLSearchParams(query));
  try {
    return { view: view || "now", subject: decodeURIComponent(subject ?? ""), parameters };
  } catch {
    return { view: view || "now", subject, parameters };
  }
}

/** @param {string} view @param {string} subject @param {import("./api.js").Parameters} parameters */
export const addressOf = (view, subject = "", parameters = {}) =>
  `#/${view}${subject && `/${encodeURIComponent(subject)}`}${queryString(parameters)}`;

/** The same place, with some parameters changed. @param {import("./api.js").Parameters} changes */
export function addressWith(changes) {
  const { view, subject, parameters } = currentPlace();
  return addressOf(view, subject, { ...parameters, ...changes });
}
