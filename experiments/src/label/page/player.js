// Shows one frame after another. Only one is ever on its way, so scrubbing does not queue them up.

import { clamp } from "./dom.js";
import { request } from "./server.js";

/** @import { Project } from "./project.js" */

export class Player {
  /**
   * @param {Project} project
   * @param {() => void} onChange
   */
  constructor(project, onChange) {
    this.project = project;
    this.onChange = onChange;
    /** The frame that the user is at. The picture may still be another's. */
    this.frame = clamp(Number(sessionStorage.getItem("frame")), 1, project.video.length);
    /** @type {{frame: number, width: number, bitmap: ImageBitmap} | null} */
    this.picture = null;
    /** @type {{frame: number, time: number} | null} Where and when playing began. */
    this.playing = null;
    this.isLoading = false;
    this.failure = "";
  }

  /** Whether the picture is that of the frame, so that a box may be drawn on it. */
  isSettled() {
    return this.picture?.frame === this.frame;
  }

  /** @param {number} frame */
  seek(frame) {
    this.playing = null;
    this.frame = clamp(Math.round(frame), 1, this.project.video.length);
    this.onChange();
    this.load();
  }

  /** Stops at the picture that is shown. */
  pause() {
    if (this.playing) this.seek(this.picture?.frame ?? this.frame);
  }

  toggle() {
    if (this.playing) return this.pause();
    this.playing = { frame: this.frame < this.project.video.length ? this.frame : 1, time: performance.now() };
    this.onChange();
    this.load();
  }

  async load() {
    if (this.isLoading) return;
    this.isLoading = true;
    const { length, rate, size } = this.project.video;
    try {
      while (this.playing || !this.isSettled() || this.picture?.width !== size[0]) {
        if (this.playing) {
          // It keeps to the clock, and skips the frames that it is too slow for.
          const due = this.playing.frame + Math.floor(((performance.now() - this.playing.time) * rate) / 1000);
          this.frame = Math.min(due, length);
          if (due >= length) this.playing = null;
        }
        if (this.playing && this.isSettled()) await new Promise(requestAnimationFrame);
        else await this.show(this.frame, Math.min(size[0], this.playing ? Math.round(0.75 * innerWidth) : Infinity));
      }
      this.failure = "";
    } catch (error) {
      [this.playing, this.failure] = [null, /** @type {Error} */ (error).message];
    }
    this.isLoading = false;
    sessionStorage.setItem("frame", String(this.frame));
    this.onChange();
  }

  /**
   * @param {number} frame
   * @param {number} width
   */
  async show(frame, width) {
    const [response] = await Promise.all([request(`frame/${frame}/${width}`), this.project.loadBoxes(frame)]);
    const bitmap = await createImageBitmap(await response.blob());
    this.picture?.bitmap.close();
    this.picture = { frame, width, bitmap };
    this.onChange();
  }
}
