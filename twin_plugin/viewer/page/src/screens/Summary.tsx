import { Figures } from "../parts/Small";
import { urlOf } from "../source";
import { listing } from "../state";
import type { Report, Section } from "../types";

function Part({ section }: { section: Section }) {
  const side = (column: number) => (column < section.text_columns ? "" : "figure");
  return (
    <section>
      <h2>{section.title}</h2>
      {section.paragraphs.map((words) => (
        <p key={words}>{words}</p>
      ))}
      {section.rows.length > 0 && (
        <table>
          <thead>
            <tr>
              {section.columns.map((name, column) => (
                <th key={name} class={side(column)}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...section.rows.entries()].map(([number, row]) => (
              <tr key={number}>
                {row.map((words, column) => (
                  <td key={section.columns[column]} class={side(column)}>
                    {words}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

export function Summary({ report }: { report: Report }) {
  return (
    <main class="paper">
      <article>
        <h1>{listing.value.title}</h1>
        <div class="opening">
          <img src={urlOf(report.cover)} alt="The structure" />
          <Figures />
        </div>
        {report.sections.map((section) => (
          <Part key={section.title} section={section} />
        ))}
      </article>
    </main>
  );
}
