// A lane for each object, with its keys and its doubtful stretches. Dragging in it scrubs.

import { clamp, cleared, find, themed } from "./dom.js";

/** @import { Commands } from "./commands.js" */

/** In the screen's pixels. */
const RULER = 20;
const LANE = 20;
const NAMES = 110;
const MARGIN = 8;
const TICK_SPACING = 80;
const SNAP = 4;

export class Timeline {
  /** @param {Commands} commands */
  constructor({ project, player }) {
    this.project = project;
    this.player = player;
    this.canvas = find("timeline", HTMLCanvasElement);
    this.lanes = find("lanes", HTMLElement);
    /** @type {number | null} The object whose lane was last scrolled to. */
    this.shown = null;
    this.canvas.addEventListener("pointerdown", (event) => this.press(event));
    this.canvas.addEventListener("pointermove", (event) => {
      if (this.canvas.hasPointerCapture(event.pointerId) && event.movementX !== 0) player.seek(this.frameAt(event.offsetX));
    });
  }

  /** The pixels of one frame. */
  pitch() {
    return (this.canvas.clientWidth - NAMES - MARGIN) / this.project.video.length;
  }

  /** @param {number} frame */
  placeOf(frame) {
    return NAMES + (frame - 0.5) * this.pitch();
  }

  /** @param {number} x */
  frameAt(x) {
    return (x - NAMES) / this.pitch() + 0.5;
  }

  /** @param {PointerEvent} event */
  press({ offsetX, offsetY, pointerId }) {
    const id = this.project.ids()[Math.floor((offsetY - RULER) / LANE)];
    if (id !== undefined) this.project.select(id);
    if (offsetX < NAMES - SNAP) return;
    this.canvas.setPointerCapture(pointerId);
    const keys = Object.keys(this.project.objects[id]?.keys ?? {}).map(Number);
    this.player.seek(keys.find((key) => Math.abs(this.placeOf(key) - offsetX) <= SNAP) ?? this.frameAt(offsetX));
  }

  draw() {
    const ids = this.project.ids();
    const height = Math.max(RULER + LANE * ids.length, this.lanes.clientHeight);
    this.canvas.style.height = `${height}px`;
    const { selected } = this.project;
    if (selected !== null && selected !== this.shown) {
      const top = LANE * ids.indexOf(selected);
      this.lanes.scrollTop = clamp(this.lanes.scrollTop, top + RULER + LANE - this.lanes.clientHeight, top);
    }
    this.shown = selected;
    const context = cleared(this.canvas);
    this.drawRuler(context, height);
    ids.forEach((id, lane) => this.drawLane(context, id, RULER + LANE * (lane + 0.5)));
    context.fillStyle = themed("accent");
    context.fillRect(this.placeOf(this.player.frame) - 1, 0, 2, height);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} height
   */
  drawRuler(context, height) {
    const least = Math.max(1, TICK_SPACING / this.pitch());
    const steps = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least)));
    const step = steps.find((step) => step >= least) ?? least;
    context.fillStyle = themed("ground");
    context.fillRect(NAMES, 0, this.pitch() * this.project.video.length, height);
    context.textAlign = "right";
    for (let frame = step; frame <= this.project.video.length; frame += step) {
      context.fillStyle = themed("raised");
      context.fillRect(this.placeOf(frame), 0, 1, height);
      context.fillStyle = themed("quiet");
      context.fillText(String(frame), this.placeOf(frame) - 4, RULER / 2);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} id
   * @param {number} middle
   */
  drawLane(context, id, middle) {
    const { project } = this;
    // Doubts are drawn last and never too thin to see, since a pixel may hold a hundred frames.
    for (const [shown, thickness] of Object.entries({ hidden: 4, held: 8, doubtful: 12 })) {
      context.fillStyle = themed(shown);
      let frame = 0.5;
      for (const [count, status] of project.state.stretches[id] ?? []) {
        const width = Math.max(count * this.pitch(), 2);
        if (status === shown) context.fillRect(this.placeOf(frame), middle - thickness / 2, width, thickness);
        frame += count;
      }
    }
    context.textAlign = "center";
    context.fillStyle = themed("text");
    for (const [frame, box] of Object.entries(project.objects[id].keys)) {
      context.fillText(box ? "◆" : "✕", this.placeOf(Number(frame)), middle);
    }
    context.textAlign = "left";
    context.fillStyle = project.colour(id);
    const name = [...project.name(id)];
    const short = name.length > 12 ? `${name.slice(0, 11).join("")}…` : name.join("");
    context.fillText(short, 12, middle, NAMES - 20);
    if (id === project.selected) context.fillText("▸", 0, middle);
  }
}
