// Moves the view and the selection.
import type { Place, Span, SumRow } from "../api";
import { clamp } from "../format";
import { alignment, Rank, shownRanks, showRanks } from "../ranks";
import { remember, state, update } from "../state";
import { unfold } from "./rows";

const LEAST_WIDTH_NS = 20;

/** Of all shown ranks, on the axis. */
function extent(kind: "span" | "focus"): Span {
  const ends = shownRanks().flatMap(
    (rank) => rank.outline?.[kind].map((time) => time + alignment(rank).shift) ?? [],
  );
  const from = ends.length ? Math.min(...ends) : 0;
  return [from, Math.max(...ends, from + LEAST_WIDTH_NS)];
}

function padded([from, to]: Span, share: number): Span {
  const margin = Math.max(to - from, LEAST_WIDTH_NS) * share;
  return [from - margin, to + margin];
}

export const firstView = () => padded(extent("focus"), 0.01);
export const view = (): Span => state.view ?? firstView();

export function setView([from, to]: Span): void {
  const [least, most] = padded(extent("span"), 0.01);
  const width = clamp(to - from, LEAST_WIDTH_NS, most - least);
  const start = clamp((from + to - width) / 2, least, most - width);
  update({ view: [start, start + width] });
}

/** The time at `anchor`, a share of the width, stays where it is. */
export function zoom(factor: number, anchor: number): void {
  const [from, to] = view();
  const width = Math.max((to - from) * factor, LEAST_WIDTH_NS);
  const start = from + (to - from - width) * anchor;
  setView([start, start + width]);
}

export function pan(widths: number): void {
  const [from, to] = view();
  setView([from + (to - from) * widths, to + (to - from) * widths]);
}

export const fit = (span: Span) => setView(padded(span, 0.25));

export function onAxis(rank: Rank, [from, to]: Span): Span {
  const { shift } = alignment(rank);
  return [from + shift, to + shift];
}

/** Set when the timeline should scroll to the selected slice. */
export const wishes = { scroll: false };

export function selectPlace(rank: Rank, { track, lane, row }: Place): void {
  wishes.scroll = true;
  update({ current: rank.input, range: null, slice: { input: rank.input, track, lane, row } });
}

/** Selects it, and changes the view as far as it takes to see it. */
export function goToPlace(rank: Rank, place: Place): void {
  remember();
  const [start, end] = onAxis(rank, [place.start, place.end]);
  const [from, to] = view();
  const length = Math.max(end - start, LEAST_WIDTH_NS);
  const width = to - from > length * 150 ? length * 12 : Math.max(to - from, length * 1.2);
  unfold(rank, place.track, place.lane);
  update({ tab: "timeline" });
  if (width !== to - from || start < from || end > to)
    setView([(start + end - width) / 2, (start + end + width) / 2]);
  selectPlace(rank, place);
}

export async function selectLongest(rank: Rank, row: SumRow): Promise<void> {
  const place = await rank
    .ask("next", { text: row.name, time: row.longestStart })
    .catch(() => null);
  if (place?.start === row.longestStart) goToPlace(rank, place);
  else jumpToTime(rank, [row.longestStart, row.longestStart + row.most]);
}

function showAsRange(rank: Rank, span: Span): void {
  const range = onAxis(rank, [span[0], Math.max(span[1], span[0] + 1)]);
  update({ current: rank.input, range, slice: null });
  fit(range);
}

/** Shows a stretch of a rank's time as the range. */
export function jumpToTime(rank: Rank, span: Span): void {
  remember();
  update({ tab: "timeline" });
  showAsRange(rank, span);
}

/** A `peer` is put beside the rank. */
export async function jumpToWallTime(
  rank: Rank,
  start: bigint,
  end: bigint,
  peer?: Rank,
): Promise<void> {
  remember();
  const wanted = [...new Set([rank.input, peer?.input ?? rank.input])];
  update({ tab: "timeline", view: null });
  if (wanted.some((input) => !state.shown.includes(input))) showRanks(wanted, rank.input);
  if (!rank.isOpen) await rank.open();
  if (!rank.isOpen) return;
  const origin = BigInt(rank.outline!.origin);
  showAsRange(rank, [Number(start - origin), Number(end - origin)]);
}
