import { render } from "preact";
import { onKey } from "./actions";
import { followLinks } from "./links";
import { follow } from "./review";
import { App } from "./screens/App";
import { Settle } from "./screens/Settle";
import { isServed, load } from "./source";
import { listing, refresh, server } from "./state";
import type { Choice } from "./types";
import "./styles/base.css";
import "./styles/view.css";
import "./styles/report.css";

const page = document.getElementById("page") as HTMLElement;

async function open() {
  await (isServed ? follow() : refresh());
  if (server.value?.isWaiting) return <Settle choice={await load<Choice>("choice")} />;
  document.title = `${listing.value.title}, ${listing.value.date}`;
  followLinks();
  addEventListener("keydown", onKey);
  return <App />;
}

open()
  .catch((error) => <p class="waiting">This inspection cannot be opened. {error.message}</p>)
  .then((screen) => {
    page.replaceChildren();
    render(screen, page);
  });
