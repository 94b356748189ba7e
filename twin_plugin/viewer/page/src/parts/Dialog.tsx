import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ACTIONS } from "../actions";
import { judge, runAgain } from "../review";
import { chosen, dialog, listing, tapeEnds } from "../state";
import { Key } from "./Small";

interface Question {
  title: string;
  label: string;
  /** The least and the most, where it asks for a number. */
  range?: [number, number];
  save: (text: string, number: number) => void;
}

function questionOf(kind: "note" | "gauge" | "tape"): Question {
  const rows = chosen.value ? [chosen.value] : [];
  const [id, { basis, units }] = [chosen.value?.id, listing.value];
  const [unit, unitMm] = units === "in" ? ["inches", 25.4] : ["millimetres", 1];
  return {
    note: {
      title: `A note on ${id}`,
      label: "It goes into the report and the model",
      save: (note: string) => judge("note", rows, "The note is saved", { note }),
    },
    gauge: {
      title: `The width of ${id} by gauge`,
      label: `At its widest, in ${unit}${chosen.value?.width[0] ? `. It now stands at ${chosen.value.width[1]}` : ""}`,
      range: [0.01 / unitMm, 500 / unitMm] as [number, number],
      save: (_: string, width: number) => judge("gauge", rows, "The width is saved", { gauge_mm: width * unitMm }),
    },
    tape: {
      title: "The taped length",
      label: "Between the two points, in metres",
      range: [0.05, 500] as [number, number],
      save: (_: string, length: number) => runAgain("tape", { basis, ends: tapeEnds.value, length_m: length }),
    },
  }[kind];
}

function Form({ question }: { question: Question }) {
  const [text, setText] = useState("");
  const { range } = question;
  const number = /^\d*[.,]?\d+$/.test(text.trim()) ? Number(text.replace(",", ".")) : Number.NaN;
  const isUsable = range ? number >= range[0] && number <= range[1] : text.trim() !== "";
  const onSubmit = (event: Event) => {
    event.preventDefault();
    if (!isUsable) return;
    dialog.value = null;
    question.save(text, number);
  };
  return (
    <form onSubmit={onSubmit}>
      <h2>{question.title}</h2>
      <label>
        {question.label}
        <input
          type="text"
          inputMode={range && "decimal"}
          maxLength={2000}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <p class="hint">
        {range &&
          text &&
          !isUsable &&
          `Give a number from ${range.map((own) => Number(own.toPrecision(2))).join(" to ")}.`}
      </p>
      <div class="buttons">
        <span class="spacer" />
        <button type="button" onClick={() => (dialog.value = null)}>
          Cancel
        </button>
        <button type="submit" class="primary" aria-disabled={!isUsable}>
          Save
        </button>
      </div>
    </form>
  );
}

export function Dialog({ kind }: { kind: NonNullable<typeof dialog.value> }) {
  const own = useRef<HTMLDialogElement>(null);
  const [question] = useState(() => (kind === "keys" ? null : questionOf(kind)));
  useLayoutEffect(() => own.current?.showModal(), []);
  return (
    <dialog ref={own} onClose={() => (dialog.value = null)}>
      {question ? (
        <Form question={question} />
      ) : (
        <form method="dialog">
          <h2>Keys</h2>
          <dl class="facts keys">
            {ACTIONS.map((action) => (
              <Fragment key={action.key}>
                <dt>
                  <Key action={action} />
                </dt>
                <dd>{action.help}</dd>
              </Fragment>
            ))}
          </dl>
          <p class="hint">
            In the 3D view, drag to turn, drag with the right button or two fingers to move, and scroll or pinch to
            zoom. Or use the arrows, with Shift to turn, and + and −.
          </p>
          <div class="buttons">
            <span class="spacer" />
            <button type="submit" class="primary">
              Close
            </button>
          </div>
        </form>
      )}
    </dialog>
  );
}
