// A crack's width along its length, with the band in which the true width lies 19 times in 20.

import { branchesOf, lengthWords, pathOf, pointAt } from "../geometry";
import { listing, shapes } from "../state";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [348, 128, 38, 8, 20];
const SIGMAS = 1.96;
const MOST_BRANCHES = 40;

interface Reading {
  along: number;
  width: number;
  spread: number;
}

/** The measured stretches, the longest branch first, and the length of all. */
function stretchesOf(mark: number, perMm: number): [Reading[][], number] {
  const own = shapes.value;
  const branches = branchesOf(own, mark).sort((one, other) => other[1] - other[0] - one[1] + one[0]);
  const stretches: Reading[][] = [];
  let along = 0;
  for (const [start, stop] of branches.slice(0, MOST_BRANCHES)) {
    stretches.push([]);
    for (let at = start; at < stop; at++) {
      along += at > start ? pointAt(own, at).distanceTo(pointAt(own, at - 1)) : 0;
      if (Number.isNaN(own.widths[at])) stretches.push([]);
      else
        stretches
          .at(-1)
          ?.push({ along, width: perMm * own.widths[at], spread: perMm * SIGMAS * (own.sigmas[at] || 0) });
    }
  }
  return [stretches.filter((stretch) => stretch.length > 1), along];
}

export function Profile({ mark }: { mark: number }) {
  const { units } = listing.value;
  const [stretches, length] = stretchesOf(mark, units === "in" ? 1 / 25.4 : 1);
  if (!stretches.length) return null;
  const highest = stretches.flat().reduce((most, own) => Math.max(most, own.width + own.spread), 0);
  const power = 10 ** Math.floor(Math.log10(highest / 3));
  const step = [1, 2, 5, 10].map((times) => times * power).find((own) => own >= highest / 4) as number;
  const ticks = Array.from({ length: Math.ceil(highest / step) + 1 }, (_, number) => number * step);
  const y = (width: number) =>
    HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * Math.max(0, width)) / (ticks.at(-1) as number);
  const line = (stretch: Reading[], side: number) =>
    stretch.flatMap((own) => [LEFT + ((WIDTH - LEFT) * own.along) / length, y(own.width + side * own.spread)]);
  return (
    <figure class="profile">
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Width along its length">
        {ticks.map((tick) => (
          <g key={tick}>
            <path class="grid" d={`M${LEFT} ${y(tick)}H${WIDTH}`} />
            <text x={LEFT - 6} y={y(tick) + 4} text-anchor="end">
              {Number(tick.toPrecision(3))}
            </text>
          </g>
        ))}
        <path class="band" d={pathOf(stretches.map((own) => [...line(own, 1), ...line(own.toReversed(), -1)]))} />
        <path class="width" d={pathOf(stretches.map((own) => line(own, 0)))} />
        <text x={LEFT} y={HEIGHT - 4}>
          0
        </text>
        <text x={WIDTH} y={HEIGHT - 4} text-anchor="end">
          {branchesOf(shapes.value, mark).length > MOST_BRANCHES
            ? lengthWords(length, units)
            : listing.value.rows[mark].length[1]}
        </text>
      </svg>
      <figcaption>
        Width ({units}) by the photos along its length, with its 95% range. A gap could not be measured, and a short
        peak does not count as its widest.
      </figcaption>
    </figure>
  );
}
