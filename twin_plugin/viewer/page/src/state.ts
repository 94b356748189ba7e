// What the page shows, and what follows from it.

import { batch, computed, signal } from "@preact/signals";
import { isServed, load } from "./source";
import type { Colouring, Drawn, Report, Row, Rows, Scenery, ServerStatus, Shapes, Swatch, Triple } from "./types";

export const TABS = { view: "3D view", summary: "Report", maps: "Crack maps", cards: "Cards" };
export type Tab = keyof typeof TABS;
export type Column = "id" | "host" | "width" | "length" | "grade" | "change" | "doubt";

export const listing = signal<Rows>(undefined as never);
/** As the server last sent it, without the verdicts that are on their way. */
export const savedListing = signal<Rows>(undefined as never);
export const shapes = signal<Shapes>(undefined as never);
export const scenery = signal<Scenery>(undefined as never);
export const report = signal<Report | null>(null);
export const server = signal<ServerStatus | null>(null);

export const tab = signal<Tab>("view");
export const chosenGuid = signal<string | null>(null);
export const colouring = signal<Colouring>("width");
export const hiddenSwatches = signal<string[]>([]);
export const search = signal("");
export const showing = signal("all");
export const sorting = signal<{ by: Column; sign: number }>({ by: isServed ? "doubt" : "width", sign: -1 });
export const layers = signal({ surface: true, model: true, coverage: false, cameras: false });
export const modelOpacity = signal(1);
export const hasOutline = signal(true);
export const tool = signal<"distance" | "merge" | null>(null);
export const tapeEnds = signal<Triple[]>([]);
export const dialog = signal<"note" | "gauge" | "tape" | "keys" | null>(null);
/** A crack's stored picture by its number, or the whole photos that show a point. */
export const lightbox = signal<{ picture: number } | { point: Triple; drawing: Drawn | null } | null>(null);
export const message = signal<{ text: string; isFault: boolean } | null>(null);

export const numbers = computed(() => new Map(listing.value.rows.map((row, number) => [row.guid, number])));
export const chosenNumber = computed(() => numbers.value.get(chosenGuid.value ?? "") ?? -1);
export const chosen = computed((): Row | undefined => listing.value.rows[chosenNumber.value]);

export function swatchOf(row: Row): Swatch {
  const way = colouring.value in listing.value.keys ? colouring.value : "width";
  const own = listing.value.keys[way]?.[row.swatches[way] ?? 0] as Swatch;
  return row.status === "rejected" ? { name: "rejected", colour: [190, 195, 200] } : own;
}

function valueIn(row: Row, by: Column): number | string {
  const value = row[by];
  return Array.isArray(value) ? value[0] : value;
}

const collator = new Intl.Collator(undefined, { numeric: true });

export const listed = computed(() => {
  const { by, sign } = sorting.value;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (row: Row) => {
    const text = words.length
      ? `${row.id} ${row.kind} ${row.facts.map((fact) => fact[1]).join(" ")}`.toLowerCase()
      : "";
    const isShown = showing.value === "all" || showing.value === row.status || (showing.value === "open" && row.isOpen);
    return isShown && words.every((word) => text.includes(word)) && !hiddenSwatches.value.includes(swatchOf(row).name);
  };
  return listing.value.rows.filter(matches).sort((one, other) => {
    const [first, second] = [valueIn(one, by), valueIn(other, by)];
    return sign * (typeof first === "number" ? first - Number(second) : collator.compare(first, String(second)));
  });
});

export function say(text: string): void {
  message.value = { text, isFault: false };
}

export function complain(error: unknown): void {
  message.value = { text: error instanceof Error ? error.message : String(error), isFault: true };
}

export function step(by: number): void {
  const rows = listed.value;
  const at = rows.findIndex((row) => row.guid === chosenGuid.value);
  chosenGuid.value = rows[at < 0 ? 0 : (at + by + rows.length) % rows.length]?.guid ?? null;
}

/** Fetch whatever has changed. */
export async function refresh(): Promise<void> {
  const rows = await load<Rows>("rows");
  const [newShapes, newScenery] = await Promise.all([
    rows.shapes === shapes.value?.key ? shapes.value : load<Shapes>("shapes"),
    rows.basis === listing.value?.basis ? scenery.value : load<Scenery>("scenery"),
  ]);
  if (newShapes.key !== rows.shapes) return refresh();
  batch(() => {
    if (!listing.value) colouring.value = rows.keys.change ? "change" : rows.keys.grade ? "grade" : "width";
    listing.value = rows;
    savedListing.value = rows;
    shapes.value = newShapes;
    scenery.value = newScenery;
    report.value = null;
  });
}
