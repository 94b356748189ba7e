// Where in the model the flight belongs: one of the candidates, or three pairs of points.

import { effect, type Signal, signal } from "@preact/signals";
import { useState } from "preact/hooks";
import type { Object3D } from "three";
import { Canvas } from "../parts/Canvas";
import { Messages } from "../parts/Small";
import { runAgain } from "../review";
import { modelOf, Pins, surfaceOf } from "../scene/objects";
import type { Stage } from "../scene/stage";
import type { Choice, Triple } from "../types";

const FEWEST_PAIRS = 3;
const onSurface = signal<Triple[]>([]);
const onModel = signal<Triple[]>([]);

/** A click adds a point or, while the other side still lacks its partner, moves the last. */
function picking(stage: Stage, object: Object3D, own: Signal<Triple[]>, other: Signal<Triple[]>): () => void {
  const pins = new Pins(true);
  stage.scene.add(object, pins);
  stage.onClick = (at) => {
    const point = stage.pointUnder(at, [object]);
    if (point) own.value = [...own.value.slice(0, other.value.length), point.toArray()];
  };
  return effect(() => {
    pins.set(own.value);
    stage.redraw();
  });
}

function Pairs({ choice }: { choice: Choice }) {
  const [first, second] = [onSurface.value, onModel.value];
  const count = Math.min(first.length, second.length);
  const side =
    first.length > count
      ? "the same point on the model"
      : second.length > count
        ? "the same point on the surface"
        : "a corner on the surface";
  const takeBack = () => {
    const kept = Math.max(first.length, second.length) - 1;
    [onSurface.value, onModel.value] = [first.slice(0, kept), second.slice(0, kept)];
  };
  const pairs = second
    .slice(0, count)
    .map((point, at) => [first[at], point.map((own, axis) => own + choice.modelOrigin[axis])]);
  return (
    <main class="pairs">
      <Canvas
        outlook={choice.surfaceOutlook}
        fill={(stage) => picking(stage, surfaceOf(choice.surface), onSurface, onModel)}
      >
        <p class="panel name">The photographed surface</p>
      </Canvas>
      <Canvas outlook={choice.modelOutlook} fill={(stage) => picking(stage, modelOf(choice.model), onModel, onSurface)}>
        <p class="panel name">The model</p>
      </Canvas>
      <footer>
        <p>
          <b>Pair {count + 1}:</b> click {side}. Three pairs are needed, far apart.
        </p>
        <span class="spacer" />
        <button type="button" disabled={!first.length && !second.length} onClick={takeBack}>
          Take back
        </button>
        <button
          type="button"
          class="primary"
          disabled={count < FEWEST_PAIRS}
          onClick={() => runAgain("settle", { pairs })}
        >
          Place the flight
        </button>
      </footer>
    </main>
  );
}

export function Settle({ choice }: { choice: Choice }) {
  const [byPairs, setByPairs] = useState(!choice.captions.length);
  return (
    <>
      <header class="top">
        <div class="title wide">
          <h1>Where in the model was this flown?</h1>
          <p title={choice.doubt}>{choice.doubt}</p>
        </div>
        <span class="spacer" />
        <button
          type="button"
          aria-pressed={!byPairs}
          disabled={!choice.captions.length}
          onClick={() => setByPairs(false)}
        >
          Choose a place
        </button>
        <button type="button" aria-pressed={byPairs} onClick={() => setByPairs(true)}>
          Pick point pairs
        </button>
      </header>
      {byPairs ? (
        <Pairs choice={choice} />
      ) : (
        <main class="paper">
          <div class="cards wide">
            {[...choice.captions.entries()].map(([at, caption]) => (
              <article key={at}>
                <header>
                  <h2>Place {at + 1}</h2>
                  <button type="button" class="primary" onClick={() => runAgain("settle", { candidate: at + 1 })}>
                    It is place {at + 1}
                  </button>
                </header>
                <a href={`candidates/${at + 1}.png`} target="_blank" rel="noreferrer">
                  <img src={`candidates/${at + 1}.png`} alt={caption} />
                </a>
              </article>
            ))}
          </div>
        </main>
      )}
      <Messages />
    </>
  );
}
