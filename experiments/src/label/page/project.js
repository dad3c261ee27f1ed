// The objects and their tracks: what the server knows, with the unsaved edits on top.

import { Outbox, Refusal, Silence, ask } from "./server.js";

/**
 * @import { Box, Edit } from "./server.js"
 * @typedef {{video: string, name: string, file: string, length: number, size: [number, number], rate: number,
 *   block: number, colours: number[][]}} Video
 * @typedef {Record<number, {label: string, keys: Record<number, Box | null>}>} Objects
 * @typedef {{id: number, first: number, last: number, frame: number, reason: string}} Span
 * @typedef {{version: string, objects: Objects, stretches: Record<number, [number, string][]>, review: Span[],
 *   stepsLeft: number, isDone: boolean, isPaused: boolean, failure: string | null}} State
 * @typedef {{box: Box | null, status: string}} Sighting
 * @typedef {{edits: Edit[], inverse: Edit[], frame: number}} Change
 */

const BUSY_POLL_MS = 100;
const IDLE_POLL_MS = 700;
const MAX_UNDO = 500;
const SILENCE =
  "foveate does not answer. This browser keeps your edits: start `foveate label` again on the same port, " +
  "and open the address that it prints.";

export class Project {
  /**
   * @param {Video} video
   * @param {State} state
   * @param {() => void} onChange
   */
  constructor(video, state, onChange) {
    this.video = video;
    this.state = state;
    this.onChange = onChange;
    this.outbox = new Outbox(`${video.file} ${video.video}`);
    this.objects = this.withUnsaved();
    /** @type {number | null} */
    this.selected = this.ids()[0] ?? null;
    /** Why edits cannot be saved, and why the last one was turned down. */
    this.trouble = "";
    this.refusal = "";
    /** @type {{done: Change[], undone: Change[]}} It outlives a reload. */
    this.history = JSON.parse(sessionStorage.getItem(this.outbox.key) ?? '{"done": [], "undone": []}');
    /** @type {Map<number, {version: string, boxes: Record<number, ([Box, string] | null)[]>}>} */
    this.blocks = new Map();
    this.wake = () => {};
  }

  ids() {
    return Object.keys(this.objects).map(Number);
  }

  newId() {
    return Math.max(0, ...this.ids()) + 1;
  }

  /** @param {number} id */
  colour(id) {
    const { colours } = this.video;
    return `rgb(${colours[(id + colours.length - 1) % colours.length].join(" ")})`;
  }

  /** @param {number} id */
  name(id) {
    return `${id} ${this.objects[id]?.label ?? ""}`.trim();
  }

  /** @param {number | null} id */
  select(id) {
    this.selected = id;
    this.onChange();
  }

  /**
   * An object in a frame. Its status is the tracker's, or `key` or `absent` where the user has said so.
   * @param {number} id
   * @param {number} frame
   * @returns {Sighting}
   */
  at(id, frame) {
    const key = this.objects[id]?.keys[frame];
    if (key !== undefined) return { box: key, status: key ? "key" : "absent" };
    const { block } = this.video;
    const tracked = this.blocks.get(Math.floor((frame - 1) / block))?.boxes[id]?.[(frame - 1) % block];
    return tracked ? { box: tracked[0], status: tracked[1] } : { box: null, status: "" };
  }

  /**
   * Fetches the tracked boxes around a frame, unless they are up to date.
   * @param {number} frame
   */
  async loadBoxes(frame) {
    const [index, { version }] = [Math.floor((frame - 1) / this.video.block), this.state];
    if (this.blocks.get(index)?.version === version) return;
    const boxes = await ask(`boxes/${index}`);
    this.blocks = new Map([...this.blocks].filter(([other]) => Math.abs(other - index) < 3));
    this.blocks.set(index, { version, boxes });
    this.onChange();
  }

  /**
   * Makes edits that one undo takes back.
   * @param {Edit[]} edits
   * @param {number} frame Where they show.
   */
  change(edits, frame) {
    /** @type {(edit: Edit) => Edit[]} */
    const inverse = (edit) => {
      const { id } = edit;
      const object = this.objects[id];
      // An object loses its label with its last key.
      const label = /** @type {Edit} */ ({ kind: "label", id, label: object?.label ?? "" });
      if (edit.kind === "label") return [label];
      const box = object?.keys[edit.frame];
      return [box === undefined ? { kind: "erase", id, frame: edit.frame } : { kind: "key", id, frame: edit.frame, box }, label];
    };
    const done = [...this.history.done, { edits, inverse: edits.flatMap(inverse), frame }];
    this.history = { done: done.slice(-MAX_UNDO), undone: [] };
    this.send(edits);
  }

  /**
   * Undoes or redoes a change. Returns the frame where that shows, if there was one.
   * @param {boolean} isUndo
   */
  travel(isUndo) {
    const { done, undone } = this.history;
    const change = (isUndo ? done : undone).pop();
    if (!change) return null;
    (isUndo ? undone : done).push(change);
    this.selected = change.edits[0].id;
    this.send(isUndo ? change.inverse : change.edits);
    return change.frame;
  }

  /** @param {Edit[]} edits */
  send(edits) {
    this.refusal = "";
    this.outbox.add(edits);
    sessionStorage.setItem(this.outbox.key, JSON.stringify(this.history));
    this.refresh();
    this.wake();
  }

  /** Saves edits and follows the tracking, for as long as the page is open. */
  async synchronise() {
    for (;;) {
      const [batch] = this.outbox.batches();
      const before = JSON.stringify([this.state.version, this.trouble, batch?.name]);
      try {
        this.state = (await (batch ? ask("edits", batch.edits) : ask(`state/${this.state.version}`))) ?? this.state;
        this.trouble = "";
      } catch (error) {
        const { message } = /** @type {Error} */ (error);
        if (error instanceof Refusal) [this.refusal, this.trouble] = [message, ""];
        else this.trouble = error instanceof Silence ? SILENCE : message;
      }
      if (batch && !this.trouble) this.outbox.remove(batch);
      const [next] = this.outbox.batches();
      if (before !== JSON.stringify([this.state.version, this.trouble, next?.name])) this.refresh();
      if (next && !this.trouble) continue;
      await new Promise((resolve) => {
        this.wake = () => resolve(null);
        setTimeout(resolve, this.state.isDone || this.trouble ? IDLE_POLL_MS : BUSY_POLL_MS);
      });
    }
  }

  refresh() {
    this.objects = this.withUnsaved();
    this.select(this.selected !== null && this.selected in this.objects ? this.selected : null);
  }

  withUnsaved() {
    const objects = structuredClone(this.state.objects);
    for (const edit of this.outbox.batches().flatMap((batch) => batch.edits)) {
      const object = (objects[edit.id] ??= { label: "", keys: {} });
      if (edit.kind === "key") object.keys[edit.frame] = edit.box;
      else if (edit.kind === "erase") delete object.keys[edit.frame];
      else object.label = edit.label;
    }
    const kept = Object.entries(objects).filter(([, { keys }]) => Object.keys(keys).length > 0);
    return /** @type {Objects} */ (Object.fromEntries(kept));
  }
}
