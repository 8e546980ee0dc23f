// The server's answers. Times are nanoseconds from the origin of the input that was asked about.

import { language, t } from "./words";

export type Span = [from: number, to: number];

export interface InputInfo {
  path: string;
  rank: number | null;
  /** Which of the paths it was found under. */
  job: number;
}

export interface Status {
  state: "closed" | "loading" | "open" | "too-large" | "failed";
  version: number;
  progress: number;
  part: string;
  /** Only raw data can be opened in part. */
  hasParts: boolean;
  /** The marked steps, as ranges with both ends. They are listed once a part has to be chosen. */
  steps: Span[];
  error: string;
  bytes: number;
  /** The memory that the part takes, and that all of it would. */
  needs: number;
  wholeNeeds: number;
  /** Of the whole recording, or 0 if that is not known. */
  length: number;
  budget: number;
}

export interface Track {
  group: number;
  name: string;
  /** 0 for a counter. */
  lanes: number;
  unit: string;
  least: number;
  most: number;
}

export interface Outline {
  /** Since 1970, which is too large for a number. */
  origin: string;
  damage: string[];
  /** The host's events are shown this much earlier than they were recorded. */
  hostAhead: number;
  span: Span;
  focus: Span;
  events: number;
  groups: { name: string; label: string }[];
  tracks: Track[];
  steps: { id: string; start: number; end: number }[];
  computing: number[];
  communication: number[];
}

export interface Place {
  track: number;
  lane: number;
  row: number;
  name: string;
  start: number;
  end: number;
}

export type Facts = [name: string, value: string][];
export type Chain = Record<"op" | "launch" | "work", Place | null>;

export interface Details extends Record<"kernel" | "counters" | "arguments" | "operator", Facts> {
  place: Place;
  stack: Place[];
  recordedStack: string;
  chains: Chain[];
  chainCount: number;
}

export type SumRow = Record<"name" | "type" | "core" | "shapes", string> &
  Record<"count" | "total" | "mean" | "least" | "most" | "longestStart", number>;

export interface NamedBytes {
  name: string;
  bytes: number;
}

export interface Answers {
  inputs: InputInfo[];
  open: Status;
  status: Status;
  outline: Outline;
  window: { names: string[]; tracks: (number[] | number[][])[] };
  slice: Details | null;
  names: {
    count: number;
    names: (Record<"name" | "group", string> & Record<"count" | "total" | "longest", number>)[];
  };
  next: Place | null;
  kernels: Record<"count" | "total" | "collectives" | "collectivesTotal" | "lines", number> & {
    rows: SumRow[];
  };
  memory: {
    series: { name: string; most: number; runs: number[] }[];
    peak: { time: number; bytes: number } | null;
    holders: NamedBytes[];
    modules: NamedBytes[];
  };
  sql: { columns: string[]; rows: (string | null)[][]; hasMore: boolean };
  report: { html: string };
  health: { html: string };
  diff: { html: string };
  runs: { html: string };
  cluster: { html: string; ranks: { input: number; rank: number }[] };
  /** How far a rank's clock is ahead, for those ranks whose collectives tell. */
  clocks: { input: number; ahead: number }[];
  /**
   * `played` has five numbers for each piece of work: its start and end as recorded and as
   * predicted, all from `start`, and 0 for a kernel or 1 for a collective.
   */
  whatif: {
    html: string;
    offers: { key: string; action: string }[];
    start: number;
    played: number[];
  };
  words: [english: string, translated: string][];
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly isNotOpen = false,
  ) {
    super(message);
  }
}

export type Query = Record<string, string | number | boolean>;

const token = new URLSearchParams(location.search).get("token") ?? "";

/** Numbers are rounded, and what is false is left out. With a body it is a POST. */
export async function ask<Name extends keyof Answers>(
  name: Name,
  query: Query = {},
  body?: string,
): Promise<Answers[Name]> {
  const parameters = new URLSearchParams({ token, lang: language });
  for (const [key, value] of Object.entries(query)) {
    if (value === false) continue;
    parameters.set(key, `${typeof value === "number" ? Math.round(value) : value}`);
  }
  const method = body === undefined ? "GET" : "POST";
  const response = await fetch(`api/${name}?${parameters}`, { method, body }).catch(() => {
    throw new Refusal(t("The server does not answer. Is `npuprof view` still running?"));
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw new Refusal(message || response.statusText, response.status === 409);
}

/** The server gives each run's start as a distance from the one before. */
export function addUpStarts(runs: number[], stride: number): number[] {
  for (let at = stride; at < runs.length; at += stride) runs[at] += runs[at - stride];
  return runs;
}
