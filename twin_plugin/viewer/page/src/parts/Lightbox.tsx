// A crack's stored pictures, large.

import { useState } from "preact/hooks";
import { CLOSE, OUTLINE, openPhotos } from "../actions";
import { isServed } from "../source";
import { chosen, chosenNumber, hasOutline, shapes, swatchOf } from "../state";
import { Cropped, captionOf } from "./Photo";
import { Button } from "./Small";
import { Zoom } from "./Zoom";

export function Lightbox({ first }: { first: number }) {
  const [row, pictures] = [chosen.value, shapes.value.pictures[chosenNumber.value] ?? []];
  const [number, setNumber] = useState(first);
  const picture = pictures[number] ?? pictures[0];
  const before = pictures.find((own) => own.isEarlier && own !== picture);
  return (
    <section class="lightbox" aria-label="Photo">
      <header>
        <h2>
          {row?.kind} {row?.id}
        </h2>
        {pictures.map(
          (own, at) =>
            !own.isEarlier && (
              <button key={own.file} type="button" aria-pressed={own === picture} onClick={() => setNumber(at)}>
                Photo {at + 1}
              </button>
            ),
        )}
        {isServed && (
          <button type="button" onClick={() => openPhotos(null)}>
            Whole photos
          </button>
        )}
        <span class="spacer" />
        <Button action={OUTLINE} isOn={hasOutline.value} />
        <Button action={CLOSE} />
      </header>
      <div class="sides">
        {!picture && <p class="waiting">No photo of this inspection shows it.</p>}
        {[before, picture].map(
          (own) =>
            own &&
            row && (
              <figure key={own.file}>
                <Zoom size={own.size} name={captionOf(own)}>
                  {(unit) => <Cropped picture={own} colour={swatchOf(row).colour} unit={unit} />}
                </Zoom>
                <figcaption>{captionOf(own)}</figcaption>
              </figure>
            ),
        )}
      </div>
    </section>
  );
}
