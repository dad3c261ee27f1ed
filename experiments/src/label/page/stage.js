// The picture with its boxes, where the pointer draws, moves and resizes them.

import { clamp, cleared, find, themed } from "./dom.js";

/**
 * @import { Box } from "./server.js"
 * @import { Commands } from "./commands.js"
 * @typedef {[number, number]} Point
 * @typedef {{id: number | null, box: Box, edges: number[]}} Grip The edges that move: 0 is left, and then clockwise.
 * @typedef {Grip & {from: Point, drawn: Box | null}} Drag
 */

/** In the screen's pixels: how near an edge grips it, and how far a drag must go. */
const REACH = 7;
const MIN_DRAG = 3;
const MAX_ZOOM = 32;
const WHOLE = [0, 1, 2, 3];
/** @type {Record<string, string>} By the edges that move. */
const CURSORS = { 0: "ew", 2: "ew", 1: "ns", 3: "ns", "01": "nwse", 23: "nwse", 12: "nesw", "03": "nesw" };

export class Stage {
  /**
   * @param {Commands} commands
   * @param {() => void} onChange
   */
  constructor(commands, onChange) {
    this.commands = commands;
    this.onChange = onChange;
    this.canvas = find("stage", HTMLCanvasElement);
    this.size = commands.project.video.size;
    this.zoom = 1;
    /** The point of the frame in the middle of the view. */
    this.centre = this.size.map((side) => side / 2);
    /** @type {Drag | null} */
    this.drag = null;
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", () => this.release());
    this.canvas.addEventListener("pointercancel", () => (this.drag = null));
    this.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), this.inFrame(event));
    });
  }

  /** The screen's pixels for each of the frame's, and where the frame's corner lies in the canvas. */
  view() {
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    const scale = this.zoom * Math.min(room[0] / this.size[0], room[1] / this.size[1]);
    this.centre = this.centre.map((at, axis) => {
      const margin = Math.min(room[axis] / scale, this.size[axis]) / 2;
      return clamp(at, margin, this.size[axis] - margin);
    });
    return { scale, corner: room.map((side, axis) => side / 2 - scale * this.centre[axis]) };
  }

  /**
   * @param {number} factor
   * @param {number[]} [point] It stays where it is. Without one, the view goes to the selected box.
   */
  zoomBy(factor, point) {
    const [zoom, box] = [clamp(this.zoom * factor, 1, MAX_ZOOM), this.commands.selectedBox()];
    if (point) this.centre = point.map((at, axis) => at + ((this.centre[axis] - at) * this.zoom) / zoom);
    else if (box) this.centre = [box[0] + box[2] / 2, box[1] + box[3] / 2];
    this.zoom = zoom;
    this.onChange();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  inFrame({ offsetX, offsetY }) {
    const { scale, corner } = this.view();
    return [(offsetX - corner[0]) / scale, (offsetY - corner[1]) / scale];
  }

  /**
   * The edges of the selected box come first, and then the smallest box around the pointer.
   * @param {PointerEvent} event
   * @returns {Grip | null}
   */
  gripAt(event) {
    const { project, player } = this.commands;
    const [point, reach] = [this.inFrame(event), REACH / this.view().scale];
    const grips = project.ids().flatMap((id) => {
      const { box } = project.at(id, player.frame);
      if (!box || event.shiftKey) return [];
      const sides = edgesOf(box);
      const isAround = point.every((at, axis) => at > sides[axis] - reach && at < sides[axis + 2] + reach);
      const inward = (/** @type {number} */ edge) => (point[edge % 2] - sides[edge]) * (edge < 2 ? 1 : -1);
      const edges = WHOLE.filter((edge) => inward(edge) < Math.min(reach, box[2 + (edge % 2)] / 4));
      return isAround ? [{ id, box, edges: edges.length > 0 ? edges : WHOLE }] : [];
    });
    const rank = (/** @type {Grip} */ { id, box, edges }) => (id === project.selected && edges !== WHOLE ? 0 : box[2] * box[3]);
    return grips.sort((a, b) => rank(a) - rank(b))[0] ?? null;
  }

  /** @param {PointerEvent} event */
  press(event) {
    const { project, player } = this.commands;
    this.canvas.setPointerCapture(event.pointerId);
    // A name that is being typed is saved first.
    this.canvas.focus();
    player.pause();
    if (event.button !== 0 || !player.isSettled()) return;
    const [from, grip] = [this.inFrame(event), this.gripAt(event)];
    if (grip) project.select(grip.id);
    this.drag = { ...(grip ?? { id: null, box: [...from, 0, 0], edges: [2, 3] }), from, drawn: null };
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { scale } = this.view();
    if (this.drag) {
      const { box, edges, from, drawn } = this.drag;
      const step = this.inFrame(event).map((at, axis) => at - from[axis]);
      if (!drawn && Math.hypot(...step) * scale < MIN_DRAG) return;
      const moved = edgesOf(box).map((at, edge) => at + (edges.includes(edge) ? step[edge % 2] : 0));
      const [left, top, right, bottom] = moved.map((at, edge) => (edges === WHOLE ? at : clamp(at, 0, this.size[edge % 2])));
      this.drag.drawn = [Math.min(left, right), Math.min(top, bottom), Math.abs(right - left), Math.abs(bottom - top)];
    } else if (event.buttons > 1) {
      this.centre = [this.centre[0] - event.movementX / scale, this.centre[1] - event.movementY / scale];
    } else {
      const edges = this.gripAt(event)?.edges;
      this.canvas.style.cursor = !edges ? "crosshair" : edges === WHOLE ? "move" : `${CURSORS[edges.join("")]}-resize`;
      return;
    }
    this.onChange();
  }

  release() {
    if (!this.drag) return;
    const { id, drawn } = this.drag;
    this.drag = null;
    if (drawn && Math.min(drawn[2], drawn[3]) >= 1) this.commands.place(id ?? this.commands.drawnId(), drawn);
    else this.commands.project.select(id);
  }

  draw() {
    const { project, player } = this.commands;
    const context = cleared(this.canvas);
    if (!player.picture) return;
    const { scale, corner } = this.view();
    /** @type {(box: Box) => Box} */
    const onScreen = ([x, y, width, height]) => [corner[0] + scale * x, corner[1] + scale * y, scale * width, scale * height];
    context.imageSmoothingQuality = player.playing ? "low" : "high";
    context.drawImage(player.picture.bitmap, ...onScreen([0, 0, ...this.size]));

    const dragged = this.drag?.drawn ? (this.drag.id ?? this.commands.drawnId()) : null;
    for (const id of new Set([...project.ids(), ...(dragged === null ? [] : [dragged])])) {
      const { box, status } = id === dragged ? { box: this.drag?.drawn, status: "key" } : project.at(id, player.picture.frame);
      // The guess of a lost object would only be in the way of the others.
      const isLost = status === "hidden" || status === "left";
      if (!box || (isLost && id !== project.selected)) continue;
      const mark = { key: " ◆", held: "", doubtful: " ?" }[status] ?? " lost";
      const colour = isLost ? themed("quiet") : project.colour(id);
      drawBox(context, onScreen(box), { colour, text: project.name(id) + mark, isSure: mark === "" || status === "key" });
      if (id === project.selected) drawHandles(context, onScreen(box));
    }
  }
}

/** @param {Box} box */
function edgesOf([x, y, width, height]) {
  return [x, y, x + width, y + height];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {{colour: string, text: string, isSure: boolean}} look
 */
function drawBox(context, box, { colour, text, isSure }) {
  context.setLineDash(isSure ? [] : [6, 4]);
  context.lineWidth = 2;
  context.strokeStyle = context.fillStyle = colour;
  context.strokeRect(...box);
  const [left, top] = [Math.max(box[0] - 1, 0), Math.max(box[1] - 18, 0)];
  context.fillRect(left, top, context.measureText(text).width + 10, 17);
  context.fillStyle = "black";
  context.fillText(text, left + 5, top + 9);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 */
function drawHandles(context, [x, y, width, height]) {
  context.fillStyle = "white";
  for (const across of [x, x + width]) {
    for (const down of [y, y + height]) context.fillRect(across - 3, down - 3, 6, 6);
  }
}
