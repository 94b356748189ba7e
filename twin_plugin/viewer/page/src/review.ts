// The inspector's decisions. They go to the server one after the other, and the page does not wait for them.

import { batch, signal } from "@preact/signals";
import { ask, Stopped } from "./source";
import {
  chosen,
  chosenGuid,
  complain,
  lightbox,
  listed,
  listing,
  refresh,
  savedListing,
  say,
  server,
  tool,
} from "./state";
import type { Drawn, Pair, Row, ServerStatus, Status } from "./types";

const POLL_MS = 1000;
const STATUSES: Record<string, Status> = { accept: "accepted", reject: "rejected", repaired: "repaired" };
const made: string[] = [];
let queue = Promise.resolve();
let shownRevision = "";

export const unsaved = signal(0);
export const isCutOff = signal(false);

async function catchUp(): Promise<void> {
  const status = await ask<ServerStatus>("status");
  if (server.value && status.isWaiting !== server.value.isWaiting) return location.reload();
  if (!status.isWaiting && !status.step && status.revision !== shownRevision && !unsaved.value) {
    await refresh();
    shownRevision = status.revision;
  }
  server.value = status;
}

/** Also picks up what other tabs decide. */
export async function follow(): Promise<void> {
  await catchUp();
  const timer = setInterval(() => {
    if (!unsaved.value) {
      queue = queue.then(catchUp).catch((error) => {
        isCutOff.value = error instanceof Stopped;
        if (isCutOff.value) clearInterval(timer);
        complain(error);
      });
    }
  }, POLL_MS);
  addEventListener("beforeunload", (event) => unsaved.value && event.preventDefault());
}

function send(work: () => Promise<void>): Promise<void> {
  unsaved.value++;
  queue = queue.then(async () => {
    await work().catch((error) => {
      if (error instanceof Stopped) isCutOff.value = true;
      listing.value = savedListing.value;
      complain(error);
    });
    shownRevision = "";
    if (!--unsaved.value) await catchUp().catch(complain);
  });
  return queue;
}

export function judge(action: string, rows: Row[], words: string, more: object = {}): Promise<void> {
  const body = { basis: listing.value.basis, action, guids: rows.map((row) => row.guid), ...more };
  return send(async () => {
    made.push((await ask<{ decision: string }>("judge", body)).decision);
    say(`${words}. U undoes it.`);
  });
}

/** And go on to the next that is not checked. */
export function giveVerdict(action: string): void {
  const [row, rows] = [chosen.value, listed.value];
  if (!row) {
    say("Choose a crack first.");
    return;
  }
  const at = rows.indexOf(row);
  const next = [...rows.slice(at + 1), ...rows.slice(0, Math.max(at, 0))].find((own) => own.isOpen);
  const status = STATUSES[action];
  batch(() => {
    listing.value = {
      ...listing.value,
      rows: listing.value.rows.map((own) => (own === row ? { ...own, status, isOpen: false } : own)),
    };
    chosenGuid.value = (next ?? row).guid;
  });
  judge(action, [row], `${row.id} is ${status}`);
}

/** In the list, the view or a map. While a merge is under way, that is its second crack. */
export async function choose(row: Row | undefined): Promise<void> {
  const first = chosen.value;
  if (tool.value !== "merge" || !first) {
    chosenGuid.value = row?.guid ?? null;
  } else if (row && row !== first) {
    tool.value = null;
    await judge("merge", [first, row], `${first.id} and ${row.id} are one crack`);
    if (!chosen.value) chosenGuid.value = row.guid;
  }
}

export async function draw(action: Drawn, photo: string, clicks: Pair[]): Promise<void> {
  const body = { basis: listing.value.basis, action, photo, clicks_px: clicks };
  await send(async () => {
    const { decision, guid } = await ask<{ decision: string; guid: string }>("draw", body);
    made.push(decision);
    await refresh();
    chosenGuid.value = guid;
    lightbox.value = null;
    say(`${chosen.value?.id} is added. U undoes it.`);
  });
}

/** This tab's last decision or, if it has made none, the last of all. */
export function undo(): void {
  send(async () => {
    const { action, guid } = await ask<{ action: string; guid: string | null }>("undo", { decision: made.pop() });
    chosenGuid.value = guid;
    say(`Undone: ${action.replace("_", " ")}.`);
  });
}

/** For the choices after which the inspection runs again. */
export const isRunning = signal(false);

export async function runAgain(path: "tape" | "settle", body: object): Promise<void> {
  isRunning.value = true;
  await ask(path, body).then(() => location.reload(), complain);
  isRunning.value = false;
}
