// What a user can do, by pointer or by keyboard.

import { clamp } from "./dom.js";
import { ask } from "./server.js";

/**
 * @import { Player } from "./player.js"
 * @import { Project, Span } from "./project.js"
 * @import { Box, Edit } from "./server.js"
 */

export class Commands {
  /**
   * @param {Project} project
   * @param {Player} player
   */
  constructor(project, player) {
    this.project = project;
    this.player = player;
  }

  /** The selected object in the current frame. */
  sighting() {
    const { project, player } = this;
    return project.selected === null ? null : project.at(project.selected, player.frame);
  }

  selectedBox() {
    return this.sighting()?.box ?? null;
  }

  /** The object that a new box goes to: the selected one if it needs a box here, and else a new one. */
  drawnId() {
    const { selected } = this.project;
    return selected === null || ["key", "held"].includes(this.sighting()?.status ?? "") ? this.project.newId() : selected;
  }

  /**
   * Gives an object a key in the current frame.
   * @param {number} id
   * @param {Box | null} box Without one, it is absent.
   */
  place(id, box) {
    const { project, player } = this;
    player.pause();
    if (!player.isSettled()) return;
    /** @type {Edit[]} */
    const edits = [{ kind: "key", id, frame: player.frame, box: box && this.withCentreInFrame(box) }];
    // Objects are mostly of one kind, so a new one is named as the last.
    const label = project.objects[id - 1]?.label;
    if (!(id in project.objects) && label) edits.push({ kind: "label", id, label });
    project.selected = id;
    project.change(edits, player.frame);
  }

  /** @param {Box | null} box */
  placeSelected(box) {
    if (this.project.selected !== null) this.place(this.project.selected, box);
  }

  /**
   * A box in the middle of the frame.
   * @param {number} id
   */
  addBox(id) {
    const [width, height] = this.project.video.size;
    const side = Math.max(1, Math.round(Math.min(width, height) / 5));
    this.place(id, [Math.round((width - side) / 2), Math.round((height - side) / 2), side, side]);
  }

  confirm() {
    this.player.pause();
    const sighting = this.sighting();
    if (sighting?.box && sighting.status !== "key") this.placeSelected(sighting.box);
  }

  /**
   * Adds to the x, y, w and h of the selected box.
   * @param {number[]} steps
   */
  nudge(steps) {
    this.player.pause();
    const box = this.selectedBox();
    if (box) this.placeSelected(/** @type {Box} */ (box.map((value, at) => value + steps[at])));
  }

  erase() {
    const [{ selected: id, objects }, { frame }] = [this.project, this.player];
    if (id !== null && frame in objects[id].keys) this.project.change([{ kind: "erase", id, frame }], frame);
  }

  /** @param {number} id */
  remove(id) {
    const frames = Object.keys(this.project.objects[id].keys).map(Number);
    this.project.change(frames.map((frame) => ({ kind: "erase", id, frame })), this.player.frame);
  }

  /**
   * Each letter is saved as it is typed, and one undo takes back the whole name.
   * @param {number} id
   * @param {string} text
   */
  rename(id, text) {
    const { project } = this;
    const edits = /** @type {Edit[]} */ ([{ kind: "label", id, label: text.replace(/\p{Cc}/gu, " ").trim() }]);
    const last = project.history.done.at(-1);
    if (last?.edits[0].kind !== "label" || last.edits[0].id !== id) return project.change(edits, this.player.frame);
    [last.edits, project.history.undone] = [edits, []];
    project.send(edits);
  }

  /** @param {boolean} isUndo */
  travel(isUndo) {
    const frame = this.project.travel(isUndo);
    if (frame !== null) this.player.seek(frame);
  }

  /** Those to check. While tracking goes on, most of them would soon be gone. */
  spans() {
    const { isDone, review } = this.project.state;
    return isDone ? review : [];
  }

  /** @param {Span} span */
  visit({ id, frame }) {
    this.project.select(id);
    this.player.seek(frame);
  }

  /**
   * Goes to the most doubtful span, or from one of the list on to its neighbour.
   * @param {number} step
   */
  nextSpan(step) {
    const spans = this.spans();
    const here = spans.findIndex(({ id, frame }) => id === this.project.selected && frame === this.player.frame);
    const next = spans.at(here < 0 ? 0 : (here + step) % spans.length);
    if (next) this.visit(next);
  }

  /** @param {number} step */
  nextKey(step) {
    const { selected, objects } = this.project;
    const shown = selected === null ? Object.values(objects) : [objects[selected]];
    const frames = shown.flatMap(({ keys }) => Object.keys(keys).map(Number)).sort((a, b) => step * (a - b));
    this.player.seek(frames.find((frame) => step * (frame - this.player.frame) > 0) ?? this.player.frame);
  }

  /** @param {number} step */
  nextObject(step) {
    const ids = this.project.ids();
    const here = ids.indexOf(this.project.selected ?? NaN);
    this.project.select(ids.at(here < 0 ? 0 : (here + step) % ids.length) ?? null);
  }

  async toggleTracking() {
    // A server that is gone is reported by the next poll.
    await ask("pause", !this.project.state.isPaused).catch(() => {});
    this.project.wake();
  }

  /**
   * Tracking cannot start from a box that lies mostly outside.
   * @param {Box} box
   * @returns {Box}
   */
  withCentreInFrame(box) {
    const { size } = this.project.video;
    const [width, height] = size.map((side, axis) => clamp(box[axis + 2], 1, side));
    const [x, y] = [width, height].map((side, axis) => clamp(box[axis], 0.1 - side / 2, size[axis] - side / 2 - 0.1));
    return [x, y, width, height];
  }
}
