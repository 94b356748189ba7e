import { useState } from "preact/hooks";
import { CLOSE, NEXT, OUTLINE, PREVIOUS, VERDICTS } from "../actions";
import { isServed } from "../source";
import { chosen, chosenNumber, complain, hasOutline, lightbox, listing, say, shapes, swatchOf, tool } from "../state";
import type { Row } from "../types";
import { Thumbnail } from "./Photo";
import { Profile } from "./Profile";
import { Button, Dot, Facts, Figures } from "./Small";

const PRESSED: Record<string, string> = { accepted: "a", rejected: "r", repaired: "p" };

function Pictures({ row }: { row: Row }) {
  const pictures = shapes.value.pictures[chosenNumber.value];
  const [number, setNumber] = useState(0);
  const before = pictures.findIndex((own) => own.isEarlier);
  const shown = [...new Set([Math.min(number, pictures.length - 1), before])].filter((own) => own >= 0);
  if (!pictures.length) return <p class="hint">No photo of this inspection shows it.</p>;
  return (
    <>
      <div class="pictures">
        {shown.toReversed().map((own) => (
          <Thumbnail
            key={own}
            picture={pictures[own]}
            colour={swatchOf(row).colour}
            box={[348 / shown.length, 250]}
            onOpen={() => (lightbox.value = { picture: own })}
          />
        ))}
      </div>
      <div class="buttons">
        {pictures.slice(0, 6).map(
          (own, at) =>
            !own.isEarlier && (
              <button
                key={own.file}
                type="button"
                title={own.photo}
                aria-pressed={at === number}
                onClick={() => setNumber(at)}
              >
                {at ? at + 1 : "Photo 1"}
              </button>
            ),
        )}
        <span class="spacer" />
        <Button action={OUTLINE} isOn={hasOutline.value} />
      </div>
    </>
  );
}

function copyLink(): void {
  navigator.clipboard.writeText(location.href).then(() => say("The link to this crack is copied."), complain);
}

export function Detail() {
  const row = chosen.value;
  if (!row) {
    return (
      <aside class="detail" aria-label="Summary">
        <h2>Summary</h2>
        <Figures />
        {listing.value.findings.map((words) => (
          <p key={words}>{words}</p>
        ))}
        <p class="hint">
          Choose a crack in the view or in the list.
          {isServed && " Press J to begin the review. Double-click the surface to see its photos."}
        </p>
      </aside>
    );
  }
  return (
    <aside class="detail" aria-label="Chosen crack">
      <header>
        <h2>
          <Dot colour={swatchOf(row).colour} />
          {row.kind} {row.id}
        </h2>
        <button type="button" onClick={copyLink} title="Copy a link to it">
          Link
        </button>
        <button type="button" onClick={PREVIOUS.run} title={PREVIOUS.help} aria-label={PREVIOUS.name}>
          ↑
        </button>
        <button type="button" onClick={NEXT.run} title={NEXT.help} aria-label={NEXT.name}>
          ↓
        </button>
        <button type="button" onClick={CLOSE.run} aria-label={CLOSE.name}>
          ✕
        </button>
      </header>
      {isServed && (
        <div class="verdicts">
          {VERDICTS.map((own) => (
            <Button
              key={own.key}
              action={own}
              isOn={own.key === "m" ? tool.value === "merge" : !row.isOpen && own.key === PRESSED[row.status ?? ""]}
            />
          ))}
        </div>
      )}
      <div>
        <Pictures key={row.guid} row={row} />
      </div>
      <div>
        <Facts row={row} />
        <Profile mark={chosenNumber.value} />
      </div>
    </aside>
  );
}
