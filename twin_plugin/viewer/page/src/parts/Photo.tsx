// What is drawn on photos, in their own pixels. `unit` is the size of a screen pixel in those.

import { useId } from "preact/hooks";
import { css, pathOf } from "../geometry";
import { urlOf } from "../source";
import { hasOutline } from "../state";
import type { Figure, Picture, Triple } from "../types";

const GAP_PX = 13;

/** A rim round the lines, which leaves the crack itself in sight. */
export function Outline({ lines, colour, unit }: { lines: number[][]; colour: Triple; unit: number }) {
  const [id, path, gap] = [useId(), pathOf(lines), GAP_PX * Math.max(1, unit)];
  const everywhere = { x: -1e3, y: -1e3, width: 3e4, height: 3e4 };
  return hasOutline.value ? (
    <g class="outline">
      <mask id={id} maskUnits="userSpaceOnUse" {...everywhere}>
        <path d={path} stroke="white" stroke-width={gap + 6 * unit} />
        <path d={path} stroke="black" stroke-width={gap} />
      </mask>
      <g mask={`url(#${id})`}>
        <path d={path} stroke="white" stroke-width={gap + 5 * unit} />
        <path d={path} stroke={css(colour)} stroke-width={gap + 3.2 * unit} />
      </g>
    </g>
  ) : null;
}

/** From its lower left corner. */
export function Bar({ bar, x, y, unit }: { bar: Figure; x: number; y: number; unit: number }) {
  const length = bar[0] / unit;
  return (
    <g class="bar" transform={`translate(${x} ${y}) scale(${unit})`}>
      <rect x={4} y={-22} width={length + 8 * bar[1].length + 20} height={18} rx={3} />
      <path d={`M10 -17v7h${length}v-7`} />
      <text x={length + 16} y={-9}>
        {bar[1]}
      </text>
    </g>
  );
}

export function Cropped({ picture, colour, unit }: { picture: Picture; colour: Triple; unit: number }) {
  const [width, height] = picture.size;
  return (
    <>
      <image href={urlOf(picture.file)} width={width} height={height} preserveAspectRatio="none" />
      <Outline lines={picture.lines} colour={colour} unit={unit} />
      {picture.bar && <Bar bar={picture.bar} x={0} y={height} unit={unit} />}
    </>
  );
}

export function captionOf(picture: Picture): string {
  return `${picture.isEarlier ? "Before: " : ""}${picture.date}, ${picture.photo}`;
}

/** In a box of about this size on the screen. A click opens it large. */
export function Thumbnail(props: { picture: Picture; colour: Triple; box: [number, number]; onOpen: () => void }) {
  const { picture, colour, box, onOpen } = props;
  const unit = Math.max(picture.size[0] / box[0], picture.size[1] / box[1]);
  return (
    <figure class="thumbnail">
      <button type="button" onClick={onOpen} title="Enlarge">
        <svg
          viewBox={`0 0 ${picture.size.join(" ")}`}
          style={{ maxHeight: `${box[1]}px` }}
          role="img"
          aria-label={captionOf(picture)}
        >
          <Cropped picture={picture} colour={colour} unit={unit} />
        </svg>
      </button>
      <figcaption>{captionOf(picture)}</figcaption>
    </figure>
  );
}
