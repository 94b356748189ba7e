// Small parts that several screens use.

import { useEffect } from "preact/hooks";
import type { Action } from "../actions";
import { css } from "../geometry";
import { isRunning } from "../review";
import { listing, message, server } from "../state";
import type { Row, Triple } from "../types";

const MESSAGE_MS = 4000;

export function Key({ action }: { action: Action }) {
  return <kbd>{action.key === "Escape" ? "Esc" : action.key.toUpperCase()}</kbd>;
}

export function Button({ action, isOn }: { action: Action; isOn?: boolean }) {
  return (
    <button type="button" title={action.help} aria-label={action.name} aria-pressed={isOn} onClick={action.run}>
      {action.name} <Key action={action} />
    </button>
  );
}

export function Dot({ colour }: { colour: Triple }) {
  return <i class="dot" style={{ background: css(colour) }} />;
}

export function Facts({ row }: { row: Row }) {
  return (
    <dl class="facts">
      {row.facts.flatMap(([name, words]) => [<dt key={name}>{name}</dt>, <dd key={words}>{words}</dd>])}
    </dl>
  );
}

export function Figures() {
  return (
    <div class="figures">
      {listing.value.figures.map(([value, label]) => (
        <p key={label}>
          <b>{value}</b> {label}
        </p>
      ))}
    </div>
  );
}

/** A fault stays until it is closed. */
export function Messages() {
  const own = message.value;
  const close = () => {
    message.value = null;
  };
  useEffect(() => {
    const timer = own && !own.isFault ? setTimeout(() => (message.value = null), MESSAGE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [own]);
  return (
    <div role="status">
      {isRunning.value && <p class="veil">Inspecting again. {server.value?.step}</p>}
      {own && (
        <p class={own.isFault ? "message fault" : "message"}>
          {own.text}
          {own.isFault && (
            <button type="button" onClick={close}>
              Close
            </button>
          )}
        </p>
      )}
    </div>
  );
}
