// The timeline's keyboard. W, A, S and D move the view for as long as they are held.
import { isTyping } from "../dom";
import { state, update } from "../state";
import { hideTooltip } from "../tooltip";
import { fit, pan, zoom } from "./navigate";
import type { Panel } from "./panel";
import type { Search } from "./search";

interface Parts {
  panel: Panel;
  search: Search;
  scroller: HTMLElement;
  /** Where the pointer is, as a share of the width. */
  anchor: () => number;
}

export function listenToKeys({ panel, search, scroller, anchor }: Parts): void {
  // By position, so that they lie together on any layout.
  const motions: Record<string, (seconds: number) => void> = {
    KeyW: (seconds) => zoom(Math.exp(-3.5 * seconds), anchor()),
    KeyS: (seconds) => zoom(Math.exp(3.5 * seconds), anchor()),
    KeyA: (seconds) => pan(-1.2 * seconds),
    KeyD: (seconds) => pan(1.2 * seconds),
  };
  const commands: Record<string, () => void> = {
    f: () => panel.span && fit(panel.span),
    m: () => update({ sumsSlice: true }),
    l: () => void search.goToLongest(),
    n: () => void search.step(false),
    N: () => void search.step(true),
    0: () => update({ view: null }),
    "[": () => panel.follow(-1),
    "]": () => panel.follow(1),
    "/": () => search.field.select(),
    ArrowUp: () => scroller.scrollBy(0, -60),
    ArrowDown: () => scroller.scrollBy(0, 60),
    Escape: () =>
      update(state.slice || state.range ? { slice: null, range: null } : { search: "" }),
  };

  const held = new Set<string>();
  let last: number | null = null;
  const move = () => {
    const now = performance.now();
    for (const code of held) motions[code](Math.min(now - last!, 100) / 1000);
    last = held.size ? now : null;
    if (held.size) requestAnimationFrame(move);
  };
  addEventListener("keydown", (event) => {
    const isOurs =
      state.tab === "timeline" && !isTyping(event) && !document.querySelector("dialog[open]");
    if (!isOurs || event.ctrlKey || event.metaKey) return;
    hideTooltip();
    if (event.key === "Enter" && event.target === document.body) {
      void search.step(event.shiftKey);
    } else if (event.code in motions && !event.altKey) {
      if (event.repeat) return;
      held.add(event.code);
      if (last !== null) return motions[event.code](0.04);
      last = performance.now() - 40;
      move();
    } else if (event.key in commands) {
      event.preventDefault();
      commands[event.key]();
    }
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
}
