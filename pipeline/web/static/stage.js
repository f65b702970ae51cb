// A large picture, with a layer to draw on in the pixels of the original.

import { imageUrl } from "./api.js";
import { h, svg } from "./dom.js";

export class Stage {
  #image = h("img", { draggable: "false" });
  #wanted; // the place whose large picture is to be shown, if any
  #loading = false;

  /** `file` is the server's description of it. `onfailure` is called if the large picture can't be had. */
  constructor(file, onfailure = () => {}) {
    Object.assign(this, { file, onfailure });
    this.#image.alt = file.name;
    this.layer = svg("svg", { viewBox: `0 0 ${file.width} ${file.height}`, preserveAspectRatio: "none" });
    this.element = h(
      "div",
      { class: "stage", style: { "--ratio": file.width / file.height } },
      this.#image,
      this.layer,
    );
  }

  /** Show the thumbnail at once, and then the source itself if `large`. An upload has no thumbnail. */
  show({ time, page }, large = true) {
    const place = { file: this.file.file, time, page };
    if (this.file.source) this.#image.src = imageUrl("thumbnail", place);
    this.#wanted = large || !this.file.source ? place : null;
    if (!this.#loading) this.#load();
  }

  /** One picture at a time, or dragging a slider would queue a frame to decode for each of its steps. */
  #load() {
    const place = this.#wanted;
    this.#loading = place !== null;
    if (!place) return;
    const picture = h("img", { src: imageUrl("picture", place) });
    picture.onload = picture.onerror = ({ type }) => {
      if (place !== this.#wanted) return this.#load();
      this.#loading = false;
      if (type === "load") this.#image.src = picture.src;
      else this.onfailure();
    };
  }

  /** Where a point of the original lies in the window. */
  toWindow(x, y) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return [left + (x * width) / this.file.width, top + (y * height) / this.file.height];
  }

  /** The point of the original that is nearest to a pointer. */
  fromPointer({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const pixel = (fraction, size) => Math.round(Math.min(Math.max(fraction, 0), 1) * size);
    return [
      pixel((clientX - left) / width, this.file.width),
      pixel((clientY - top) / height, this.file.height),
    ];
  }
}
