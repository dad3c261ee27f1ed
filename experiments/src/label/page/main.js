// Puts the page together: its parts, its buttons and its keys.

import { Commands } from "./commands.js";
import { find, make, setText } from "./dom.js";
import { exportDataset } from "./export.js";
import { Player } from "./player.js";
import { Project } from "./project.js";
import { ask } from "./server.js";
import { Sidebar } from "./sidebar.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const [video, state] = await Promise.all([ask("project"), ask("state/none")]);
const project = new Project(video, state, redraw);
const player = new Player(project, redraw);
const commands = new Commands(project, player);
const [stage, timeline, sidebar] = [new Stage(commands, redraw), new Timeline(commands), new Sidebar(commands)];
const [exportDialog, helpDialog] = ["export-dialog", "help-dialog"].map((id) => find(id, HTMLDialogElement));
const frameInput = find("frame", HTMLInputElement);

const BUTTONS = {
  undo: () => commands.travel(true),
  redo: () => commands.travel(false),
  help: () => helpDialog.showModal(),
  export: () => exportDialog.showModal(),
  add: () => commands.addBox(project.newId()),
  confirm: () => commands.confirm(),
  absent: () => commands.placeSelected(null),
  erase: () => commands.erase(),
  next: () => commands.nextSpan(1),
  back: () => player.seek(player.frame - 1),
  play: () => player.toggle(),
  forward: () => player.seek(player.frame + 1),
  track: () => commands.toggleTracking(),
  write: () => exportDataset(project),
  "close-export": () => exportDialog.close(),
  "close-help": () => helpDialog.close(),
};

/**
 * The keys as the help shows them, what they do, their names in events, and what the nth of them runs.
 * @type {[string, string, string[], (nth: number, isShifted: boolean) => void][]}
 */
const KEYS = [
  ["Space", "Play or pause", [" "], BUTTONS.play],
  ["← →", "One frame, or ten with Shift", ["arrowleft", "arrowright"], (nth, far) => player.seek(player.frame + sign(nth) * (far ? 10 : 1))],
  ["Home, End", "The first or the last frame", ["home", "end"], (nth) => player.seek(nth * video.length)],
  ["G", "Type a frame's number", ["g"], () => frameInput.select()],
  [", .", "The previous or the next key frame", [",", "."], (nth) => commands.nextKey(sign(nth))],
  ["N", "The next span to check, or the previous with Shift", ["n"], (_, back) => commands.nextSpan(back ? -1 : 1)],
  ["↑ ↓", "The previous or the next object", ["arrowup", "arrowdown"], (nth) => commands.nextObject(sign(nth))],
  ["Esc", "Select no object", ["escape"], () => project.select(null)],
  ["B", "A box in the middle, as if it were drawn", ["b"], () => commands.addBox(commands.drawnId())],
  ["W A S D", "Move the box by a pixel, or by ten with Shift", [..."adws"], (nth, far) => nudge(0, nth, far)],
  ["I J K L", "Resize it likewise", [..."jlik"], (nth, far) => nudge(2, nth, far)],
  ["Enter", "Confirm the tracked box as a key", ["enter"], BUTTONS.confirm],
  ["X", "The object is absent here", ["x"], BUTTONS.absent],
  ["Delete", "Erase this frame's key", ["delete", "backspace"], BUTTONS.erase],
  ["R", "Name the object", ["r"], rename],
  ["+ −", "Zoom, as the wheel does; the right button pans", ["-", "+", "="], (nth) => stage.zoomBy(1.5 ** sign(nth))],
  ["T", "Pause or resume tracking", ["t"], BUTTONS.track],
  ["Ctrl+Z, Ctrl+Y", "Undo and redo", ["ctrl+z", "ctrl+y"], (nth, isShifted) => commands.travel(nth === 0 && !isShifted)],
  ["E", "Export", ["e"], BUTTONS.export],
  ["?", "This list", ["?"], BUTTONS.help],
];

/** @param {number} nth */
function sign(nth) {
  return nth === 0 ? -1 : 1;
}

/**
 * @param {number} first The index of x or of w in a box.
 * @param {number} nth Less or more across, or less or more down.
 * @param {boolean} isFar
 */
function nudge(first, nth, isFar) {
  commands.nudge([0, 1, 2, 3].map((at) => (at === first + (nth >> 1) ? sign(nth % 2) * (isFar ? 10 : 1) : 0)));
}

function rename() {
  sidebar.draw();
  sidebar.rename();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, key } = event;
  if (exportDialog.open || helpDialog.open || event.altKey || event.isComposing) return;
  if (target instanceof HTMLInputElement) {
    if (key === "Enter" || key === "Escape") stage.canvas.focus();
    return;
  }
  if (target instanceof HTMLButtonElement && (key === "Enter" || key === " ")) return;
  const name = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + key.toLowerCase();
  for (const [, , names, run] of KEYS.filter(([, , names]) => names.includes(name))) {
    event.preventDefault();
    run(names.indexOf(name), event.shiftKey);
  }
}

let isDrawDue = false;

function redraw() {
  if (!isDrawDue) requestAnimationFrame(draw);
  isDrawDue = true;
}

function draw() {
  isDrawDue = false;
  [stage, timeline, sidebar].forEach((part) => part.draw());
  const { isDone, isPaused, stepsLeft, failure } = project.state;
  const [unsaved, status] = [project.outbox.batches().length, commands.sighting()?.status];
  setText("saved", unsaved === 0 ? "Saved" : project.trouble ? `Not saved: ${unsaved}` : "Saving…");
  find("saved", HTMLElement).classList.toggle("wrong", unsaved > 0 && project.trouble !== "");
  const alert = project.trouble || failure || project.refusal || player.failure;
  setText("alert", alert);
  find("alert", HTMLElement).hidden = !alert;
  setText("hint", hint());
  setText("play", player.playing ? "Pause" : "Play");
  setText("track", isPaused ? "Resume tracking" : "Pause tracking");
  setText("progress", project.ids().length === 0 ? "" : isDone ? "All tracked" : `${stepsLeft} boxes to track`);
  if (frameInput !== document.activeElement) frameInput.value = String(player.frame);
  const enabled = {
    undo: project.history.done.length > 0,
    redo: project.history.undone.length > 0,
    confirm: commands.selectedBox() !== null && status !== "key",
    absent: status !== undefined && status !== "absent",
    erase: status === "key" || status === "absent",
    next: commands.spans().length > 0,
  };
  for (const [id, isEnabled] of Object.entries(enabled)) find(id, HTMLButtonElement).disabled = !isEnabled;
  // A server that is gone is reported by the next poll.
  if (!player.isLoading && !project.trouble) project.loadBoxes(player.frame).catch(() => {});
}

function hint() {
  if (!player.playing && !player.isSettled()) return `Fetching frame ${player.frame}…`;
  if (project.ids().length === 0) return "Drag a box around an object, and it is tracked both ways.";
  const id = commands.drawnId();
  return id in project.objects
    ? `Drag to give ${project.name(id)} a box here, press X if it is absent, or Esc to draw a new object.`
    : "Drag a box or its edges to correct it. Drag beside the boxes, or with Shift, for a new object.";
}

document.title = `${video.name} – foveate label`;
setText("name", video.name);
setText("length", `of ${video.length}`);
find("saved", HTMLElement).title = video.file;
find("keys", HTMLElement).append(...KEYS.flatMap(([keys, does]) => [make("dt", {}, keys), make("dd", {}, does)]));
for (const [id, run] of Object.entries(BUTTONS)) find(id, HTMLButtonElement).addEventListener("click", run);
frameInput.max = video.length;
frameInput.addEventListener("change", () => player.seek(Number(frameInput.value)));
document.addEventListener("keydown", onKey);
// After a click, Space and Enter must not press that button again.
document.addEventListener("click", ({ target, detail }) => {
  if (detail > 0 && target instanceof Element && target.closest("button")) stage.canvas.focus();
});
for (const dialog of [exportDialog, helpDialog]) dialog.addEventListener("close", () => stage.canvas.focus());
new ResizeObserver(redraw).observe(stage.canvas);
stage.canvas.focus();
player.load();
project.synchronise();
