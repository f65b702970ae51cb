// Draw a box on a stage, by pointer or by keyboard. A box is [x0, y0, x1, y1] in pixels of the original.

import { put, svg } from "./dom.js";
import { polygon } from "./tiles.js";

const LEAST_DRAG = 6; // pixels on screen; less is a click
const STEPS = 50; // presses of an arrow key across the picture
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const KEYS = "Arrow keys move the box, Shift and arrows resize it, Enter searches, Escape clears.";

/** Draw `box`, with all around it dimmed. */
export function drawBox({ layer, file }, box) {
  if (!box) return put(layer);
  const [x0, y0, x1, y1] = box;
  const around = `M0 0H${file.width}V${file.height}H0Z M${x0} ${y0}H${x1}V${y1}H${x0}Z`;
  put(
    layer,
    svg("path", { class: "dimmed", d: around }),
    polygon(
      [
        [x0, y0],
        [x1, y0],
        [x1, y1],
        [x0, y1],
      ],
      "box",
    ),
  );
}

export function boxAround(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)].map(Math.round);
}

/** Call `onstart` when drawing starts, and `ondone` with the box or null. Gives a function that sets the box. */
export function drawable(stage, { onstart, ondone }) {
  const { element, file } = stage;
  let box, drag;
  const set = (next) => drawBox(stage, (box = next));

  Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: `The query. ${KEYS}` });
  element.classList.add("drawable");
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    onstart();
    drag = { event, before: box };
    element.setPointerCapture(event.pointerId);
  };
  const dragged = (event) => boxAround([drag.event, event].map((at) => stage.fromPointer(at)));
  element.onpointermove = (event) => drag && set(dragged(event));
  element.onpointerup = element.onpointercancel = (event) => {
    if (!drag) return;
    const reach = Math.min(...["clientX", "clientY"].map((axis) => Math.abs(event[axis] - drag.event[axis])));
    if (event.type === "pointerup" && reach >= LEAST_DRAG) ondone(dragged(event));
    else set(drag.before);
    drag = null;
  };
  element.onkeydown = (event) => {
    if (event.key === "Enter" || event.key === "Escape") ondone(event.key === "Enter" ? box : null);
    if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    onstart();
    set(nudged(box, [file.width, file.height], ARROWS[event.key], event.shiftKey));
  };
  return set;
}

/** Move or resize a box by one step, within the picture. The first press makes one in the middle. */
function nudged(box, size, direction, resize) {
  if (!box) return [0.25, 0.25, 0.75, 0.75].map((share, at) => Math.round(share * size[at % 2]));
  const [[x0, x1], [y0, y1]] = [0, 1].map((axis) => {
    const [low, high, step] = [box[axis], box[axis + 2], Math.ceil(size[axis] / STEPS)];
    const least = resize ? low + step - high : -low;
    const move = Math.min(Math.max(direction[axis] * step, least), size[axis] - high);
    return [resize ? low : low + move, high + move];
  });
  return [x0, y0, x1, y1];
}
