// Talks to `foveate label`. Edits wait in the browser's storage until it has saved them.

/**
 * @typedef {[number, number, number, number]} Box x, y, w and h, with pixels counted from 0.
 * @typedef {{kind: "key", id: number, frame: number, box: Box | null}
 *   | {kind: "erase", id: number, frame: number}
 *   | {kind: "label", id: number, label: string}} Edit
 * @typedef {{name: string, edits: Edit[]}} Batch
 */

/** The server has understood a request, and will not do it. */
export class Refusal extends Error {}

/** No server answers at this address. */
export class Silence extends Error {}

/**
 * @param {string} path
 * @param {unknown} [body] With one, the request is a POST.
 */
export async function request(path, body) {
  const options = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => null);
  // A server that was started again has another secret.
  if (!response || response.status === 403) throw new Silence("foveate does not answer.");
  if (response.ok) return response;
  throw new (response.status === 400 ? Refusal : Error)(await response.text());
}

/**
 * @param {string} path
 * @param {unknown} [body]
 */
export async function ask(path, body) {
  return (await request(path, body)).json();
}

/** The edits that are not saved yet. All tabs of one project share them, and they outlive a tab. */
export class Outbox {
  /** @param {string} project */
  constructor(project) {
    this.key = `unsaved ${project}`;
  }

  /** @returns {Batch[]} */
  batches() {
    return JSON.parse(localStorage.getItem(this.key) ?? "[]");
  }

  /** @param {Edit[]} edits */
  add(edits) {
    localStorage.setItem(this.key, JSON.stringify([...this.batches(), { name: crypto.randomUUID(), edits }]));
  }

  /** @param {Batch} batch */
  remove({ name }) {
    const rest = this.batches().filter((batch) => batch.name !== name);
    if (rest.length > 0) localStorage.setItem(this.key, JSON.stringify(rest));
    else localStorage.removeItem(this.key);
  }
}
