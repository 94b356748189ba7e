import { useEffect } from "preact/hooks";
import { KEYS, UNDO } from "../actions";
import { linkTo } from "../links";
import { Canvas } from "../parts/Canvas";
import { Detail } from "../parts/Detail";
import { Dialog } from "../parts/Dialog";
import { Easel } from "../parts/Easel";
import { Lightbox } from "../parts/Lightbox";
import { Overlay } from "../parts/Overlay";
import { Button, Messages } from "../parts/Small";
import { Table } from "../parts/Table";
import { isCutOff, unsaved } from "../review";
import { showInspection } from "../scene/inspection";
import { isServed, load } from "../source";
import { chosenGuid, complain, dialog, lightbox, listing, report, scenery, server, TABS, tab } from "../state";
import type { Report } from "../types";
import { Cards } from "./Cards";
import { Maps } from "./Maps";
import { Summary } from "./Summary";

const SCREENS = { summary: Summary, maps: Maps, cards: Cards };

function Progress() {
  const { rows } = listing.value;
  const checked = rows.filter((row) => !row.isOpen).length;
  const waiting = server.value?.fault ? "Saved. The files are not up to date" : "Saved. Updating the files";
  const files = server.value?.isWritten ? "Files are up to date" : waiting;
  return (
    <p class="progress">
      <b>
        {checked} of {rows.length} checked
      </b>
      <span>{isCutOff.value ? "Stopped: nothing more is saved" : unsaved.value ? "Saving" : files}</span>
    </p>
  );
}

function Header() {
  const { title, date, inspector, logo } = listing.value;
  return (
    <header class="top">
      {logo && <img src={`data:image/png;base64,${logo}`} alt="Logo" />}
      <div class="title">
        <h1>{title}</h1>
        <p>
          Inspection of {date}
          {inspector && ` · ${inspector}`}
        </p>
      </div>
      <nav>
        {Object.entries(TABS).map(([name, words]) => (
          <a key={name} href={linkTo(name)} aria-current={name === tab.value && "page"}>
            {words}
          </a>
        ))}
      </nav>
      <span class="spacer" />
      {isServed && <Progress />}
      {isServed && <Button action={UNDO} />}
      <Button action={KEYS} />
    </header>
  );
}

export function App() {
  const [content, open, isInView] = [report.value, lightbox.value, tab.value === "view"];
  const Screen = tab.value === "view" ? null : SCREENS[tab.value];
  useEffect(() => {
    if (!isInView && !content) load<Report>("report").then((own) => (report.value = own), complain);
  }, [isInView, content]);
  return (
    <>
      <Header />
      {server.value?.fault && (
        <p class="banner" role="alert">
          {server.value.fault}
        </p>
      )}
      <main class="view" hidden={!isInView}>
        <Table />
        <Canvas outlook={scenery.value.outlook} fill={(stage) => showInspection(stage, scenery.value)}>
          <Overlay />
        </Canvas>
        <Detail />
      </main>
      {Screen && (content ? <Screen report={content} /> : <p class="waiting">One moment.</p>)}
      {open && ("point" in open ? <Easel {...open} /> : <Lightbox key={chosenGuid.value} first={open.picture} />)}
      {dialog.value && <Dialog kind={dialog.value} />}
      <Messages />
    </>
  );
}
