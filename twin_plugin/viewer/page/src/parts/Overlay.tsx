// What lies over the 3D view: the layers, the tools and the key to the colours.

import { Vector3 } from "three";
import { DISTANCE, DRAWINGS, FIT } from "../actions";
import { lengthWords } from "../geometry";
import { isServed } from "../source";
import {
  chosen,
  colouring,
  dialog,
  hiddenSwatches,
  layers,
  listing,
  modelOpacity,
  scenery,
  swatchOf,
  tapeEnds,
  tool,
} from "../state";
import type { Colouring } from "../types";
import { Button, Dot } from "./Small";

function Layers() {
  const names = (Object.keys(layers.value) as (keyof typeof layers.value)[]).filter(
    (name) => name !== "model" || scenery.value.model,
  );
  return (
    <div class="panel layers">
      {names.map((name) => (
        <span key={name}>
          <label>
            <input
              type="checkbox"
              checked={layers.value[name]}
              onChange={() => (layers.value = { ...layers.value, [name]: !layers.value[name] })}
            />
            {name}
          </label>
          {name === "model" && (
            <input
              type="range"
              aria-label="Opacity of the model"
              title="Opacity of the model"
              min={0.1}
              max={1}
              step={0.1}
              value={modelOpacity.value}
              onInput={(event) => (modelOpacity.value = event.currentTarget.valueAsNumber)}
            />
          )}
        </span>
      ))}
    </div>
  );
}

function Legend() {
  const { keys, rows } = listing.value;
  const counts = new Map<string, number>();
  for (const { name } of rows.map(swatchOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  const hidden = hiddenSwatches.value;
  const colourBy = (way: string) => {
    colouring.value = way as Colouring;
    hiddenSwatches.value = [];
  };
  return (
    <div class="panel legend">
      <div class="ways">
        {Object.keys(keys).map((way) => (
          <button key={way} type="button" aria-pressed={way === colouring.value} onClick={() => colourBy(way)}>
            {way}
          </button>
        ))}
      </div>
      {keys[colouring.value]
        ?.filter(({ name }) => counts.has(name))
        .map(({ name, colour }) => (
          <button
            key={`${name}${colour}`}
            type="button"
            class="entry"
            title="Show or hide these"
            aria-pressed={!hidden.includes(name)}
            onClick={() =>
              (hiddenSwatches.value = hidden.includes(name) ? hidden.filter((own) => own !== name) : [...hidden, name])
            }
          >
            <Dot colour={colour} />
            {name}
            <span>{counts.get(name)}</span>
          </button>
        ))}
      {layers.value.coverage && <b>Sure to be found from</b>}
      {layers.value.coverage &&
        scenery.value.coverage.key.map(({ name, colour }) => (
          <p key={name}>
            <Dot colour={colour} />
            {name}
          </p>
        ))}
    </div>
  );
}

function Prompt() {
  const [first, second] = tapeEnds.value;
  const { units, hasTape } = listing.value;
  const canScale = isServed && (!units || hasTape);
  if (tool.value === "merge") return <p class="prompt">Choose the crack to merge {chosen.value?.id} with.</p>;
  if (!tool.value)
    return isServed && !units ? (
      <p class="prompt">There is no scale. Press T and click both ends of a taped length.</p>
    ) : null;
  if (!second) return <p class="prompt">Click the {first ? "second" : "first"} point.</p>;
  return (
    <p class="prompt">
      Distance: <b>{lengthWords(new Vector3(...first).distanceTo(new Vector3(...second)), units)}</b>
      {canScale && (
        <button type="button" onClick={() => (dialog.value = "tape")}>
          Enter the taped length
        </button>
      )}
    </p>
  );
}

export function Overlay() {
  return (
    <>
      <div class="above">
        <Layers />
        <Prompt />
      </div>
      <div class="below">
        <Legend />
        <div class="tools">
          {isServed && DRAWINGS.map((own) => <Button key={own.key} action={own} />)}
          <Button action={DISTANCE} isOn={tool.value === "distance"} />
          <Button action={FIT} />
        </div>
      </div>
    </>
  );
}
