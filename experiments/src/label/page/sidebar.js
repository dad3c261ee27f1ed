// The lists of the objects, and of the spans to check.

import { find, make } from "./dom.js";

/**
 * @import { Commands } from "./commands.js"
 * @import { Span } from "./project.js"
 */

export class Sidebar {
  /** @param {Commands} commands */
  constructor(commands) {
    this.commands = commands;
    /** @type {Map<number, {row: HTMLElement, name: HTMLInputElement, status: HTMLElement}>} */
    this.rows = new Map();
    /** What each list was last built from. Building it anew would take the focus away. */
    this.shown = { ids: "none yet", review: "none yet" };
  }

  draw() {
    const { project, player } = this.commands;
    const ids = project.ids();
    if (this.shown.ids !== ids.join()) {
      this.rows = new Map(ids.map((id) => [id, this.rows.get(id) ?? this.objectRow(id)]));
      fill("objects", [...this.rows.values()].map(({ row }) => row), "Drag a box around an object.");
    }
    for (const [id, { row, name, status }] of this.rows) {
      if (id === project.selected && !row.classList.contains("selected")) row.scrollIntoView({ block: "nearest" });
      row.classList.toggle("selected", id === project.selected);
      if (name !== document.activeElement) name.value = project.objects[id].label;
      status.textContent = project.at(id, player.frame).status;
    }

    const spans = this.commands.spans();
    const empty = ids.length === 0 ? "" : project.state.isDone ? "Nothing is in doubt." : "Tracking…";
    const review = JSON.stringify([spans, empty, ids.map((id) => project.name(id))]);
    if (this.shown.review !== review) fill("review", spans.map((span) => this.spanRow(span)), empty);
    this.shown = { ids: ids.join(), review };
  }

  /** Puts the cursor into the name of the selected object. */
  rename() {
    const name = this.rows.get(this.commands.project.selected ?? NaN)?.name;
    name?.focus();
    name?.select();
  }

  /** @param {number} id */
  objectRow(id) {
    const { project } = this.commands;
    const pick = make("button", { className: "id", title: "Select", onclick: () => project.select(id) }, String(id));
    pick.style.background = project.colour(id);
    const name = document.createElement("input");
    Object.assign(name, { placeholder: "name", maxLength: 200, ariaLabel: `Name of object ${id}` });
    name.onfocus = () => project.select(id);
    name.oninput = () => this.commands.rename(id, name.value);
    const status = make("span", { className: "status" });
    const ariaLabel = `Delete object ${id}`;
    const remove = make("button", { className: "delete", title: ariaLabel, ariaLabel, onclick: () => this.commands.remove(id) }, "✕");
    return { row: make("li", {}, pick, name, status, remove), name, status };
  }

  /** @param {Span} span */
  spanRow(span) {
    const { project } = this.commands;
    const button = make(
      "button",
      { title: `Go to frame ${span.frame}`, onclick: () => this.commands.visit(span) },
      make("span", { className: "what" }, `${project.name(span.id)}: ${span.reason}`),
      make("span", { className: "where" }, `${span.first}–${span.last}`),
    );
    button.style.borderLeftColor = project.colour(span.id);
    return make("li", {}, button);
  }
}

/**
 * @param {string} id
 * @param {HTMLElement[]} rows
 * @param {string} empty What stands in the place of no rows.
 */
function fill(id, rows, empty) {
  find(id, HTMLElement).replaceChildren(...(rows.length > 0 ? rows : [make("li", { className: "empty" }, empty)]));
}
