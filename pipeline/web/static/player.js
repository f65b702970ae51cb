// Show a still, or play a video. Where the browser can't play it, its keyframes stand in.

import { filePath, json, url } from "./api.js";
import { h } from "./dom.js";
import { Stage } from "./stage.js";
import { clock } from "./text.js";

const SLIDE = 700; // milliseconds that a keyframe is shown for
const NUDGE = 0.001; // seconds; a frame's own time may round to the frame before
const ASTRAY = 0.3; // seconds
const STEP = 0.04; // seconds, of the slider
const OFFLINE = "The source is offline or has changed, so the index's thumbnails stand in.";
const UNSHOWN = "The server cannot show this picture. Choose the same file again.";
const UNPLAYABLE = "This browser cannot play the format, so keyframes stand in.";

export class Player {
  time = null;
  playing = false;
  #loader = h("video", { preload: "auto", playsinline: true });
  #video; // the loader, once it is known to play
  #origin = 0; // where the video's own clock starts
  #slides;
  #closed = false;
  #note = h("p", { class: "notice", role: "status" });
  #button = h("button", { class: "play", onclick: () => (this.playing ? this.pause() : this.play()) });
  #slider = h("input", { type: "range", step: STEP, "aria-label": "Time" });
  #clock = h("span", { class: "clock" });

  /** `onmove` is called whenever the time changes, or playing starts or stops. */
  constructor(file, { time, page }, onmove) {
    Object.assign(this, { file, onmove });
    this.stage = new Stage(file, () => (this.#note.textContent = file.source ? OFFLINE : UNSHOWN));
    this.element = h(
      "div",
      { class: "player" },
      this.stage.element,
      file.video && this.#controls(),
      this.#note,
    );
    if (!file.video) {
      this.stage.show({ page });
      return;
    }
    this.time = time ?? 0;
    this.stage.show({ time: this.time }, false);
    this.#draw();
    json(filePath(file.file, "clock")).then(
      (stamps) => this.#loadVideo(stamps),
      ({ status }) => this.#standIn(status === 409 ? OFFLINE : UNPLAYABLE),
    );
  }

  isAt(time) {
    return !this.playing && Math.abs((this.time ?? 0) - (time ?? 0)) < 2 * NUDGE;
  }

  seek(time, large = true) {
    if (this.#video) this.#video.currentTime = this.#origin + time + NUDGE;
    else this.stage.show({ time }, large);
    this.#moved(time);
  }

  play() {
    if (this.time > (this.file.duration ?? Infinity) - 0.1) this.seek(0, false);
    this.playing = true;
    if (this.#video) this.#video.play().catch(() => {});
    else this.#slides = setInterval(() => this.#nextSlide(), SLIDE);
    this.#moved(this.time);
  }

  pause() {
    if (!this.playing) return;
    this.playing = false;
    clearInterval(this.#slides);
    this.#video?.pause();
    // Seeking makes the frame on screen the very one that a search would use.
    this.seek(this.#video ? this.#videoTime() : this.time);
  }

  close() {
    [this.#closed, this.playing] = [true, false];
    clearInterval(this.#slides);
    this.#unload();
  }

  #controls() {
    this.#slider.max = Math.max(this.file.duration - STEP / 2, 0); // the very end has no frame
    this.#slider.oninput = () => this.seek(this.#slider.valueAsNumber, false);
    this.#slider.onchange = () => this.seek(this.#slider.valueAsNumber, !this.playing);
    return h("div", { class: "row controls" }, this.#button, this.#slider, this.#clock);
  }

  #loadVideo({ origin, end }) {
    if (this.#closed) return;
    const video = Object.assign(this.#loader, { src: url(filePath(this.file.file, "video")) });
    const start = () => {
      if (!video.videoWidth) return this.#standIn(); // it can decode the sound only
      clearInterval(this.#slides);
      // Some browsers start every clock at 0. Those that go by the timestamps show it in one of two ways.
      const stamped = video.currentTime > origin / 2 || video.duration > end - origin / 2;
      this.#origin = origin > 0 && stamped ? origin : 0;
      this.#video = video;
      this.seek(this.time);
      if (this.playing) this.play();
    };
    video.addEventListener("loadeddata", start, { once: true });
    video.onseeked = () => {
      if (video.seeking) return;
      // A seek can fall short without an error, and another frame must not pass for this one.
      if (!this.playing && Math.abs(this.#videoTime() - this.time) > ASTRAY) this.#standIn();
      else if (!video.parentNode) this.stage.layer.before(video);
    };
    video.onerror = () => this.#standIn();
    video.ontimeupdate = () => this.playing && this.#moved(this.#videoTime());
    video.onpause = () => video.paused && this.pause();
  }

  #standIn(note = UNPLAYABLE) {
    if (this.#closed) return;
    this.pause();
    this.#video = null;
    this.#unload();
    this.#note.textContent = note;
    this.seek(this.time);
  }

  /** A video keeps its connection open, and a browser makes only six to one server. */
  #unload() {
    this.#loader.remove();
    this.#loader.removeAttribute("src");
    this.#loader.load();
  }

  #videoTime() {
    // At its very end a video has no frame to search with.
    const time = Math.min(this.#video.currentTime, this.#video.duration - 0.02) - this.#origin;
    return Math.max(Math.floor(time * 1000) / 1000, 0);
  }

  #nextSlide() {
    const { source, keyframes, duration } = this.file;
    const next = source ? keyframes.find((time) => time > this.time) : this.time + 1;
    if (next < duration) this.seek(next, false);
    else this.pause();
  }

  #moved(time) {
    this.time = time;
    this.#draw();
    this.onmove();
  }

  #draw() {
    this.#button.textContent = this.playing ? "Pause" : "Play";
    this.#slider.value = this.time;
    this.#slider.ariaValueText = clock(this.time);
    this.#clock.textContent = [this.time, this.file.duration ?? 0].map(clock).join(" / ");
  }
}
