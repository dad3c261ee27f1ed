// The dialog that writes a data set.

import { find, setText } from "./dom.js";
import { ask } from "./server.js";

/** @import { Project } from "./project.js" */

const WAIT_MS = 100;

/** @param {Project} project */
export async function exportDataset(project) {
  const [button, dialog] = [find("write", HTMLButtonElement), find("export-dialog", HTMLDialogElement)];
  const every = find("every", HTMLInputElement);
  if (button.ariaBusy === "true" || !every.reportValidity()) return;
  button.ariaBusy = "true";
  try {
    setText("exported", "Waiting for tracking to finish…");
    while (!project.trouble && (!project.state.isDone || project.outbox.batches().length > 0)) {
      if (project.state.isPaused || !dialog.open) throw new Error("Tracking must finish first.");
      await new Promise((resolve) => setTimeout(resolve, WAIT_MS));
    }
    setText("exported", "Writing…");
    const format = find("format", HTMLSelectElement).value;
    const { file, folder, images, boxes, doubtful } = await ask("export", { format, every: Number(every.value) || 1 });
    const summary = `Wrote ${images} images with ${boxes} boxes to ${folder}. Left out ${doubtful} doubtful frames.`;
    setText("exported", file ? `Wrote ${file}.` : summary);
  } catch (error) {
    setText("exported", `Nothing is written: ${/** @type {Error} */ (error).message}`);
  }
  button.ariaBusy = "false";
}
