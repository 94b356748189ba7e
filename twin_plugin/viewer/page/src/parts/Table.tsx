import { useEffect, useRef, useState } from "preact/hooks";
import { choose } from "../review";
import { isServed } from "../source";
import { type Column, chosenGuid, colouring, listed, listing, search, showing, sorting, swatchOf } from "../state";
import type { Row } from "../types";
import { Dot } from "./Small";

const ROW_PX = 34;
const ROWS_DRAWN = 70; // only those near the visible ones exist
const MARKS = { accepted: "✓", rejected: "✕", repaired: "✚" };
const SHOWN = {
  all: "All",
  open: "Not checked",
  accepted: "Accepted",
  repaired: "Repaired",
  ...(isServed && { rejected: "Rejected" }),
};

function columns(): [Column, string][] {
  const fourth: [Column, string] =
    colouring.value === "width" ? ["length", "Length"] : [colouring.value, colouring.value];
  return [["id", "Crack"], ["host", "Element"], ["width", "Widest"], fourth, ["doubt", "✓"]];
}

function Heading({ by, name }: { by: Column; name: string }) {
  const now = sorting.value;
  const sort = () => {
    sorting.value = { by, sign: now.by === by ? -now.sign : ["id", "host", "change"].includes(by) ? 1 : -1 };
  };
  return (
    <th class={by} aria-sort={now.by !== by ? undefined : now.sign > 0 ? "ascending" : "descending"}>
      <button type="button" onClick={sort} title={by === "doubt" ? "Sort by doubt: the least certain first" : "Sort"}>
        {name}
      </button>
    </th>
  );
}

function Cell({ row, by }: { row: Row; by: Column }) {
  const value = row[by];
  const words = by === "doubt" ? (row.status ?? "not checked") : Array.isArray(value) ? value[1] : String(value);
  return (
    <td class={by} title={words}>
      {by === "id" && <Dot colour={swatchOf(row).colour} />}
      {by === "doubt" ? row.status && <span class={row.isOpen ? "earlier" : ""}>{MARKS[row.status]}</span> : words}
    </td>
  );
}

export function Table() {
  const scroller = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const rows = listed.value;
  const at = rows.findIndex((row) => row.guid === chosenGuid.value);
  const first = Math.max(0, Math.min(topRow - 10, rows.length - ROWS_DRAWN));
  useEffect(() => {
    const own = scroller.current;
    if (own && at >= 0)
      own.scrollTop = Math.min(at * ROW_PX, Math.max(own.scrollTop, (at + 2) * ROW_PX - own.clientHeight));
  }, [at]);
  return (
    <section class="list" aria-label="Cracks">
      <div class="filters">
        <input
          type="search"
          placeholder="Search"
          aria-label="Search"
          value={search.value}
          onInput={(event) => (search.value = event.currentTarget.value)}
        />
        <select
          aria-label="Show"
          value={showing.value}
          onChange={({ currentTarget }) => {
            showing.value = currentTarget.value;
            currentTarget.blur();
          }}
        >
          {Object.entries(SHOWN).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </div>
      <div
        class="rows"
        ref={scroller}
        onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_PX))}
      >
        <table aria-rowcount={rows.length + 1} class={colouring.value}>
          <thead>
            <tr>
              {columns().map(([by, name]) => (
                <Heading key={by} by={by} name={name} />
              ))}
            </tr>
          </thead>
          <tbody style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
            {rows.slice(first, first + ROWS_DRAWN).map((row) => (
              <tr
                key={row.guid}
                class={row.status ?? ""}
                aria-selected={row.guid === chosenGuid.value}
                onClick={() => choose(row)}
              >
                {columns().map(([by]) => (
                  <Cell key={by} row={row} by={by} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="count">
        {rows.length} of {listing.value.rows.length} listed
        {sorting.value.by === "doubt" && sorting.value.sign < 0 && ", the least certain first"}
      </p>
    </section>
  );
}
