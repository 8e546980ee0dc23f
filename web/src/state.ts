// All that makes up a view. It is kept in the URL's fragment, so the address can be shared.
import type { Span } from "./api";
import { hideTooltip } from "./tooltip";

export interface SliceKey {
  input: number;
  track: number;
  lane: number;
  row: number;
}

function read() {
  const values = new URLSearchParams(location.hash.slice(1));
  const text = (key: string) => values.get(key) ?? "";
  const list = (key: string) => text(key).split(",").filter(Boolean);
  const numbers = (key: string) => list(key).map(Number).filter(Number.isSafeInteger);
  const span = (key: string): Span | null => {
    const [from, to] = numbers(key);
    return from < to ? [from, to] : null;
  };
  const [input, track, lane, row] = numbers("slice");
  return {
    tab: text("tab"),
    /** The inputs on the timeline. Times are on the first one's clock, from its origin. */
    shown: [...new Set(numbers("show"))],
    /** The input that search and the other tabs are about. */
    current: numbers("input")[0] ?? 0,
    other: (numbers("other")[0] ?? null) as number | null,
    parts: new Map(list("parts").map((each) => [parseInt(each), each.replace(/^\d*:/, "")])),
    view: span("view"),
    range: span("range"),
    slice: (row === undefined ? null : { input, track, lane, row }) as SliceKey | null,
    /** Whether the panel sums the selected slice's kernels, instead of describing it. */
    sumsSlice: values.has("sum"),
    grouping: text("by") || "name",
    filter: text("filter"),
    /** The changes that are ticked, or null while the timeline shows no prediction. */
    changes: (values.has("whatif") ? list("fix") : null) as string[] | null,
    scroll: numbers("y")[0] ?? 0,
    /** Keys of rows. */
    pinned: new Set(list("pin")),
    /** Keys of rows that are folded although they start unfolded, or the reverse. */
    toggled: new Set(list("fold")),
    search: text("find"),
    /** Whether the text was picked from the list, and so is a whole name. */
    isWholeName: values.has("whole"),
    sql: text("sql"),
  };
}

function fragment(): string {
  const { slice } = state;
  const values = {
    tab: state.tab,
    show: state.shown,
    input: state.current || "",
    other: state.other,
    parts: [...state.parts].map(([input, part]) => `${input}:${part}`),
    view: state.view?.map(Math.round),
    range: state.range?.map(Math.round),
    slice: slice && [slice.input, slice.track, slice.lane, slice.row],
    sum: slice && state.sumsSlice ? 1 : "",
    by: state.grouping === "name" ? "" : state.grouping,
    filter: state.filter,
    whatif: state.changes && 1,
    fix: state.changes,
    y: Math.round(state.scroll) || "",
    pin: [...state.pinned],
    fold: [...state.toggled],
    find: state.search,
    whole: state.search && state.isWholeName ? 1 : "",
    sql: state.sql,
  };
  const given = Object.entries(values).map(([key, value]) => [key, `${value ?? ""}`]);
  const encoded = new URLSearchParams(given.filter(([, value]) => value));
  return `#${encoded}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
}

export const state = read();

const listeners: (() => void)[] = [];
let timer = 0;

export function onChange(listener: () => void): void {
  listeners.push(listener);
}

let isJumping = false;

/** Call it before a jump. The browser's Back button then returns to the present view. */
export function remember(): void {
  hideTooltip();
  if (isJumping) return;
  // One jump may be made of several changes.
  isJumping = true;
  setTimeout(() => (isJumping = false));
  history.replaceState(null, "", fragment());
  history.pushState(null, "", fragment());
}

/** Tells all parts of the page. */
export function update(changes: Partial<typeof state> = {}): void {
  if (changes.tab && state.tab && changes.tab !== state.tab) remember();
  if ("slice" in changes) state.sumsSlice = false;
  Object.assign(state, changes);
  // Browsers limit how often the address may change.
  clearTimeout(timer);
  timer = setTimeout(() => history.replaceState(null, "", fragment()), 150);
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => {
  Object.assign(state, read());
  update();
});
