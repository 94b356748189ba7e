// The whole photos that show a point, to look at and to draw on.

import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { CLOSE, DRAWINGS, OUTLINE } from "../actions";
import { pathOf } from "../geometry";
import { draw, unsaved } from "../review";
import { ask } from "../source";
import { complain, hasOutline } from "../state";
import type { Drawn, Pair, Sight, Triple } from "../types";
import { Outline } from "./Photo";
import { Button } from "./Small";
import { Zoom } from "./Zoom";

const HINTS = {
  crack: "Click along the crack, from end to end. The line will follow it between your clicks.",
  spall: "Click round the spall.",
  exposed_bar: "Click round the exposed bar.",
};

export function Easel({ point, drawing }: { point: Triple; drawing: Drawn | null }) {
  const [sights, setSights] = useState<Sight[] | null>(null);
  const [number, setNumber] = useState(0);
  const [clicks, setClicks] = useState<Pair[]>([]);
  const sight = sights?.[number];
  const canSave = clicks.length >= (drawing === "crack" ? 2 : 3) && !unsaved.value;
  const save = () => canSave && drawing && sight && draw(drawing, sight.photo, clicks);
  const takeBack = () => setClicks(clicks.slice(0, -1));
  const turn = (by: number) => {
    setNumber((number + by + (sights?.length ?? 0)) % (sights?.length || 1));
    setClicks([]);
  };

  useEffect(() => {
    ask<Sight[]>(`sights?x=${point[0].toFixed(6)}&y=${point[1].toFixed(6)}&z=${point[2].toFixed(6)}`).then(
      setSights,
      complain,
    );
  }, [point]);
  useLayoutEffect(() => {
    const keys: Record<string, () => unknown> = {
      Enter: save,
      Backspace: takeBack,
      ArrowLeft: () => turn(-1),
      ArrowRight: () => turn(1),
    };
    const onKey = (event: KeyboardEvent) => {
      if (!(event.key in keys) || (event.key === "Enter" && !canSave)) return;
      event.preventDefault();
      keys[event.key]();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (
    <section class={drawing ? "lightbox drawing" : "lightbox"} aria-label="Photo">
      <header>
        <button type="button" aria-label="Previous photo" onClick={() => turn(-1)}>
          ←
        </button>
        <button type="button" aria-label="Next photo" onClick={() => turn(1)}>
          →
        </button>
        <h2>{sight && `${sight.photo} (${number + 1} of ${sights?.length})`}</h2>
        <span class="spacer" />
        {DRAWINGS.map((own) => (
          <Button key={own.key} action={own} isOn={own.drawn === drawing} />
        ))}
        <Button action={OUTLINE} isOn={hasOutline.value} />
        <Button action={CLOSE} />
      </header>
      {sights?.length === 0 && (
        <p class="waiting">
          No photo that shows this place is at hand. If they have moved, start the viewer again with --photos and their
          folder.
        </p>
      )}
      {sight && (
        <Zoom
          key={sight.photo}
          size={sight.size}
          name={sight.photo}
          focus={sight.at}
          onClick={(place) => drawing && setClicks((before) => [...before, place])}
        >
          {(unit) => (
            <>
              <image
                href={`photo?name=${encodeURIComponent(sight.photo)}`}
                width={sight.size[0]}
                height={sight.size[1]}
              />
              {sight.marks.map(
                (mark) =>
                  mark.lines.length > 0 && (
                    <Outline key={mark.id} lines={mark.lines} colour={mark.colour} unit={unit} />
                  ),
              )}
              {clicks.length > 0 && (
                <path class="sketch" d={`${pathOf([clicks.flat()])}${drawing === "crack" ? "" : "Z"}`} />
              )}
              {clicks.map(([x, y]) => (
                <circle key={`${x} ${y}`} class="sketch" cx={x} cy={y} r={4 * unit} />
              ))}
            </>
          )}
        </Zoom>
      )}
      {drawing && sight && (
        <footer>
          <p>{HINTS[drawing]} Drag to move, and scroll to zoom.</p>
          <span class="spacer" />
          <button type="button" disabled={!clicks.length} onClick={takeBack}>
            Take back <kbd>⌫</kbd>
          </button>
          <button type="button" class="primary" disabled={!canSave} onClick={save}>
            Save <kbd>Enter</kbd>
          </button>
        </footer>
      )}
    </section>
  );
}
