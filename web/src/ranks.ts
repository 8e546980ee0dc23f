// The inputs: which are open, and how their clocks lie against each other.
import { Answers, ask, InputInfo, Outline, Query, Refusal, Status } from "./api";
import { messageOf } from "./dom";
import { state, update } from "./state";
import { t } from "./words";

export const ranks: Rank[] = [];

export class Rank {
  status: Status | null = null;
  /** It stays when the server closes the rank, so that the axis does too. */
  outline: Outline | null = null;
  error = "";
  private opening: Promise<void> | null = null;

  constructor(
    readonly input: number,
    readonly info: InputInfo,
    readonly name: string,
  ) {}

  get isOpen(): boolean {
    return !this.error && !this.opening && this.status?.state === "open";
  }
  get isLoading(): boolean {
    return this.opening !== null;
  }
  /** Changes whenever answers about the rank would. */
  get version(): string {
    return `${this.input}/${this.isOpen ? this.status?.version : this.isLoading || this.error}`;
  }

  /** Resolves when the attempt has ended, whether or not it worked. */
  open(part = state.parts.get(this.input) ?? ""): Promise<void> {
    this.error = "";
    return (this.opening ??= this.load(part)
      .catch((error) => void (this.error = messageOf(error)))
      .then(() => {
        this.opening = null;
        update();
      }));
  }

  async ask<Name extends keyof Answers>(name: Name, query: Query = {}, body?: string) {
    try {
      return await ask(name, { input: this.input, part: this.status?.part ?? "", ...query }, body);
    } catch (error) {
      if (error instanceof Refusal && error.isNotOpen && this.status?.state === "open") {
        this.status.state = "closed";
        update();
      }
      throw error;
    }
  }

  private async load(part: string): Promise<void> {
    const before = this.status;
    this.status = await this.ask("open", { part }, "");
    while (this.status.state === "loading") {
      update();
      await new Promise((wake) => setTimeout(wake, 40));
      this.status = await this.ask("status");
    }
    this.error = this.status.error;
    if (this.status.state !== "open") return;
    if (this.status.part) state.parts.set(this.input, this.status.part);
    const isOtherPart = this.outline && before?.part !== this.status.part;
    if (isOtherPart) Object.assign(state, { view: null, range: null, slice: null });
    this.outline = await this.ask("outline");
  }
}

/** Inputs go by their rank if that tells them apart, and otherwise by their path's own part. */
export function listRanks(inputs: InputInfo[]): void {
  const paths = inputs.map((each) => each.path.split("/"));
  const depth = paths[0].findIndex((part, at) => paths.some((path) => path[at] !== part));
  const hasJobs = inputs.at(-1)!.job > 0;
  const names = inputs.map(({ rank }, input) => {
    const folder = paths[input].at(depth);
    return rank === null
      ? null
      : hasJobs
        ? t("{}, rank {}", folder ?? "", rank)
        : t("Rank {}", rank);
  });
  const areDistinct = new Set(names).size === names.length;
  inputs.forEach((info, input) => {
    const name = (areDistinct && names[input]) || paths[input].slice(depth).join("/");
    ranks.push(new Rank(input, info, name));
  });
}

export const rankChoices = (): [string, string][] =>
  [...ranks]
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
    .map((rank) => [`${rank.input}`, rank.name]);

export const ranksOf = (job: number) => ranks.filter((rank) => rank.info.job === job);
export const currentRank = () => ranks[state.current];
export const shownRanks = () => state.shown.map((input) => ranks[input]);

const baseRank = () => shownRanks().find((each) => each.outline);

/** By input: how far its clock is ahead. It is null while the server works that out. */
let clocks: Map<number, number> | null = null;
let clocksKey = "";

/** Asks for the clocks once ranks of one job are open side by side. */
export function alignClocks(): void {
  const base = baseRank();
  const peers = shownRanks().filter((rank) => rank.info.job === base?.info.job && rank.isOpen);
  const key = peers.map((rank) => rank.version).join();
  if (peers.length < 2 || clocksKey === (clocksKey = key)) return;
  const settle = (all: Answers["clocks"]) => {
    if (clocksKey !== key) return;
    clocks = new Map(all.map((each) => [each.input, each.ahead]));
    update();
  };
  clocks = null;
  ask("clocks", { inputs: peers.map((rank) => rank.input).join() }).then(settle, () => settle([]));
}

const wallShift = (from: Outline, to: Outline) => Number(BigInt(from.origin) - BigInt(to.origin));

/** What to add to a rank's times to get the axis's, and how that was found. */
export function alignment(rank: Rank): { shift: number; how: string } {
  const base = baseRank();
  if (!base?.outline || !rank.outline || base === rank) return { shift: 0, how: "" };
  const shift = wallShift(rank.outline, base.outline);
  if (rank.info.job !== base.info.job) return { shift: 0, how: t("starts aligned") };
  const [own, theirs] = [clocks?.get(rank.input), clocks?.get(base.input)];
  if (own !== undefined && theirs !== undefined) {
    return { shift: shift - own + theirs, how: t("clock aligned by collectives") };
  }
  const overlaps = shift < base.outline.focus[1] && shift + rank.outline.focus[1] > 0;
  const how = overlaps ? t("wall clock") : t("starts aligned");
  return { shift: overlaps ? shift : 0, how: clocks ? how : t("{}, aligning…", how) };
}

function moveView(by: number): void {
  for (const key of ["view", "range"] as const) {
    const span = state[key];
    state[key] = span && [span[0] + by, span[1] + by];
  }
}

/** A rank that takes another's place shows the same moment, if its recording has that. */
async function followWallClock(before: Rank, after: Rank): Promise<void> {
  const { view } = state;
  if (!after.isOpen) await after.open();
  if (!view || state.view !== view || !before.outline || !after.outline) return;
  const shift = wallShift(before.outline, after.outline);
  const [first, last] = after.outline.span;
  const shows = (by: number) => view[0] + by < last && view[1] + by > first;
  if (before.info.job === after.info.job && shows(shift)) moveView(shift);
  else if (!shows(0)) Object.assign(state, { view: null, range: null });
  update();
}

/** Changes the ranks on the timeline, and keeps the view where it is. */
export function showRanks(shown: number[], current: number): void {
  const [base, first] = [baseRank(), ranks[shown[0]]];
  if (state.shown.includes(first.input)) moveView(-alignment(first).shift);
  else if (base) void followWallClock(base, first);
  if (state.slice && !shown.includes(state.slice.input)) state.slice = null;
  update({ shown, current });
}
