// Every command, with its key. The buttons, the keyboard and the list of keys are all made from these.

import { signal } from "@preact/signals";
import { aimAt } from "./geometry";
import { giveVerdict, undo } from "./review";
import { isServed } from "./source";
import * as state from "./state";
import type { Drawn, Triple } from "./types";

export interface Action {
  key: string;
  name: string;
  help: string;
  run: () => void;
}

/** The 3D view sets these. */
export const view = { middle: (): Triple | undefined => undefined, fit: signal(0) };

function onChosen(run: () => void): () => void {
  return () => (state.chosen.value ? run() : state.say("Choose a crack first."));
}

export function openPhotos(drawing: Drawn | null): void {
  const open = state.lightbox.value;
  const own = state.chosen.value && aimAt(state.shapes.value, state.chosenNumber.value).point.toArray();
  const point = open && "point" in open ? open.point : (own ?? view.middle());
  if (point) state.lightbox.value = { point, drawing };
  else state.say("Double-click the place on the surface first.");
}

const ask = (what: "note" | "gauge" | "keys") => () => (state.dialog.value = what);
const use = (tool: "merge" | "distance") => () => {
  state.tapeEnds.value = [];
  state.tool.value = state.tool.value === tool ? null : tool;
};

function closeLast(): void {
  const open = [state.lightbox, state.tool, state.message, state.chosenGuid].find(
    (own) => own.value && (own !== state.message || state.message.value?.isFault),
  );
  if (open) open.value = null;
}

export const VERDICTS: Action[] = [
  { key: "a", name: "Accept", help: "Accept it, and go to the next", run: () => giveVerdict("accept") },
  { key: "r", name: "Reject", help: "Reject it, and go to the next", run: () => giveVerdict("reject") },
  { key: "p", name: "Repaired", help: "Mark it as repaired", run: () => giveVerdict("repaired") },
  { key: "n", name: "Note", help: "Add a note", run: onChosen(ask("note")) },
  { key: "g", name: "Gauge", help: "Enter its width by gauge", run: onChosen(ask("gauge")) },
  { key: "m", name: "Merge", help: "Merge it with the crack that you choose next", run: onChosen(use("merge")) },
];
export const DRAWINGS: (Action & { drawn: Drawn })[] = [
  {
    key: "d",
    drawn: "crack",
    name: "Draw crack",
    help: "Draw a missed crack on a photo",
    run: () => openPhotos("crack"),
  },
  { key: "s", drawn: "spall", name: "Spall", help: "Outline a spall", run: () => openPhotos("spall") },
  {
    key: "b",
    drawn: "exposed_bar",
    name: "Exposed bar",
    help: "Outline an exposed bar",
    run: () => openPhotos("exposed_bar"),
  },
];
export const UNDO: Action = { key: "u", name: "Undo", help: "Undo the last decision", run: undo };
export const OUTLINE: Action = {
  key: "o",
  name: "Outline",
  help: "Show or hide the outlines",
  run: () => (state.hasOutline.value = !state.hasOutline.value),
};
export const DISTANCE: Action = {
  key: "t",
  name: "Distance",
  help: "Measure between two clicks",
  run: use("distance"),
};
export const FIT: Action = { key: "f", name: "Fit", help: "Show the whole structure", run: () => view.fit.value++ };
export const KEYS: Action = { key: "?", name: "Keys", help: "This list", run: ask("keys") };
export const NEXT: Action = {
  key: "j",
  name: "Next",
  help: "The next crack; also the down arrow",
  run: () => state.step(1),
};
export const PREVIOUS: Action = {
  key: "k",
  name: "Previous",
  help: "The one before; also the up arrow",
  run: () => state.step(-1),
};
export const CLOSE: Action = { key: "Escape", name: "Close", help: "Close, or stop what was begun", run: closeLast };

const LOOKING: Action[] = [
  NEXT,
  PREVIOUS,
  { key: "e", name: "Enlarge", help: "Its photo, large", run: onChosen(() => (state.lightbox.value = { picture: 0 })) },
  OUTLINE,
  DISTANCE,
  FIT,
  {
    key: "/",
    name: "Search",
    help: "Search the list",
    run: () => document.querySelector<HTMLElement>("[type=search]")?.focus(),
  },
  CLOSE,
  KEYS,
];
export const ACTIONS = isServed ? [...VERDICTS, ...DRAWINGS, UNDO, ...LOOKING] : LOOKING;
const ALIASES: Record<string, string> = { ArrowDown: "j", ArrowUp: "k" };

export function onKey(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  const isTyping = target.matches("input[type=search], input[type=text], textarea, select");
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
  const isElsewhere = event.key in ALIASES && target.matches("canvas, input");
  if (isTyping && !state.dialog.value && ["Escape", "Enter"].includes(event.key)) target.blur();
  if (isTyping || isElsewhere || state.dialog.value || event.defaultPrevented) return;
  if (!isUndo && (event.ctrlKey || event.metaKey || event.altKey)) return;
  const key = isUndo ? "u" : (ALIASES[event.key] ?? event.key).toLowerCase();
  const action = ACTIONS.find((own) => own.key.toLowerCase() === key);
  const open = state.lightbox.value;
  const isBlind =
    (state.tab.value !== "view" && !open) || (open && "point" in open && !DRAWINGS.some((own) => own === action));
  if (!action || (isBlind && ![CLOSE, OUTLINE, KEYS].includes(action))) return;
  event.preventDefault();
  if (!event.repeat || action === NEXT || action === PREVIOUS) action.run();
}
