import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Stage } from "../scene/stage";
import type { Outlook } from "../types";

interface Props {
  outlook: Outlook;
  /** Fills the stage, and gives the function that ends that. */
  fill: (stage: Stage) => () => void;
  children?: ComponentChildren;
}

export function Canvas({ outlook, fill, children }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const [hasFailed, setFailed] = useState(false);
  useEffect(() => {
    try {
      const stage = new Stage(host.current as HTMLElement, outlook);
      const end = fill(stage);
      return () => {
        end();
        stage.dispose();
      };
    } catch {
      setFailed(true);
    }
  }, [outlook]);
  return (
    <div class="stage">
      <div class="canvas" ref={host} />
      {hasFailed ? (
        <p class="waiting">This browser cannot show 3D, as WebGL is switched off. All else works.</p>
      ) : (
        children
      )}
    </div>
  );
}
