// A large picture, with a layer to draw on in the pixels of the original.

import { imageUrl } from "./api.js";
import { h, svg } from "./dom.js";

export const OFFLINE = "The source is offline or has changed, so the index's thumbnails stand in.";

export class Stage {
  #image = h("img", { draggable: "false" });
  #shown;

  /** `file` is the server's description of it. `onoffline` is called if only a thumbnail can be had. */
  constructor(file, onoffline = () => {}) {
    Object.assign(this, { file, onoffline });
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
    const place = (this.#shown = { file: this.file.file, time, page });
    if (this.file.source) this.#image.src = imageUrl("thumbnail", place);
    if (large || !this.file.source) {
      const picture = h("img", { src: imageUrl("picture", place) });
      picture.onload = () => place === this.#shown && (this.#image.src = picture.src);
      picture.onerror = () => this.file.source && this.onoffline();
    }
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
