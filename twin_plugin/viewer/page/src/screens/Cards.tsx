import { useState } from "preact/hooks";
import { linkTo } from "../links";
import { Thumbnail } from "../parts/Photo";
import { Dot, Facts } from "../parts/Small";
import { chosenGuid, lightbox, listing, shapes, swatchOf } from "../state";
import type { Report } from "../types";

const AT_ONCE = 48;

function Card({ mark }: { mark: number }) {
  const [row, [picture]] = [listing.value.rows[mark], shapes.value.pictures[mark]];
  const { colour } = swatchOf(row);
  const open = () => {
    chosenGuid.value = row.guid;
    lightbox.value = { picture: 0 };
  };
  return (
    <article>
      <header>
        <h2>
          <Dot colour={colour} />
          {row.kind} {row.id}
        </h2>
        <a href={linkTo(row.id)}>Show in 3D</a>
      </header>
      {picture && <Thumbnail picture={picture} colour={colour} box={[360, 250]} onOpen={open} />}
      <Facts row={row} />
    </article>
  );
}

export function Cards({ report }: { report: Report }) {
  const [count, setCount] = useState(AT_ONCE);
  const numbers = new Map(listing.value.rows.map((row, number) => [row.id, number]));
  if (!report.order.length) return <p class="waiting">No crack is recorded.</p>;
  return (
    <main class="paper">
      <div class="cards">
        {report.order
          .slice(0, count)
          .map((id) => numbers.has(id) && <Card key={id} mark={numbers.get(id) as number} />)}
      </div>
      {count < report.order.length && (
        <button type="button" class="more" onClick={() => setCount(2 * count)}>
          Show more of the {report.order.length}
        </button>
      )}
    </main>
  );
}
