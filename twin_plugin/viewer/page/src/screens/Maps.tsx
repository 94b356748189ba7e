import { useState } from "preact/hooks";
import { css, pathOf } from "../geometry";
import { linkTo } from "../links";
import { Bar } from "../parts/Photo";
import { Dot } from "../parts/Small";
import { Zoom } from "../parts/Zoom";
import { urlOf } from "../source";
import type { CrackMap, Report } from "../types";

const LARGEST_LETTER_PX = 14;

function Sheet({ map, unit }: { map: CrackMap; unit: number }) {
  const [width, height] = map.size;
  const letter = Math.min(1, LARGEST_LETTER_PX * unit);
  return (
    <>
      <clipPath id="rims">
        <path d={pathOf(map.rims)} clip-rule="evenodd" />
      </clipPath>
      {map.file && (
        <image href={urlOf(map.file)} width={width} height={height} preserveAspectRatio="none" clip-path="url(#rims)" />
      )}
      <path class="edges" d={pathOf(map.outlines)} />
      {map.strokes.map(({ id, lines, colour }) => (
        <g key={id} class="stroke" data-id={id}>
          <path d={pathOf(lines)} stroke="white" stroke-width={0.3 * letter} />
          <path d={pathOf(lines)} stroke={css(colour)} stroke-width={0.18 * letter} />
        </g>
      ))}
      {map.strokes.map(({ id, label, at, size, leader }) => (
        <g key={id} class="label" data-id={id}>
          <path d={pathOf([[leader[0], leader[1], ...at]])} />
          <g transform={`translate(${at.join(" ")}) scale(${letter / 10})`}>
            <rect x={-5 * size[0]} y={-5 * size[1]} width={10 * size[0]} height={10 * size[1]} rx={2} />
            <text y={3.5}>{label}</text>
          </g>
        </g>
      ))}
      {map.bar && <Bar bar={map.bar} x={0} y={height} unit={unit} />}
    </>
  );
}

function goTo(target: Element): void {
  const id = target.closest<SVGElement>("[data-id]")?.dataset.id;
  if (id) location.hash = linkTo(id);
}

export function Maps({ report }: { report: Report }) {
  const [number, setNumber] = useState(0);
  const map = report.maps[number] ?? report.maps[0];
  if (!map) return <p class="waiting">No flat or round face was photographed, so there is no map.</p>;
  return (
    <main class="maps">
      <nav aria-label="Maps">
        {report.maps.map((own, at) => (
          <button key={own.title} type="button" aria-pressed={own === map} onClick={() => setNumber(at)}>
            {own.title}
            <span>{own.strokes.length || "none"}</span>
          </button>
        ))}
      </nav>
      <section>
        <header>
          <h2>{map.title}</h2>
          <span class="spacer" />
          {map.key.map(({ name, colour }) => (
            <p key={name}>
              <Dot colour={colour} />
              {name}
            </p>
          ))}
        </header>
        <Zoom key={map.title} size={map.size} name={map.title} onClick={(_, target) => goTo(target)}>
          {(unit) => <Sheet map={map} unit={unit} />}
        </Zoom>
      </section>
    </main>
  );
}
