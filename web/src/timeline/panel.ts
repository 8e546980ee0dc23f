// Below the timeline: the selected slice, or the sums of the selected range.
import type { Details, Facts, Place, Query, Span } from "../api";
import { button, drag, h, Slot } from "../dom";
import { clamp, count, duration, instant, microseconds, tensors } from "../format";
import { alignment, currentRank, Rank, ranks } from "../ranks";
import { state, update } from "../state";
import { SumTable } from "../sums";
import { later, t } from "../words";
import type { Selected } from "./draw";
import { fit, goToPlace, onAxis } from "./navigate";
import { shownName, shownSliceName } from "./own_names";

const ROLES = { op: later("Operator"), launch: later("Launch"), work: later("Device") };
const STOPS = Object.keys(ROLES) as (keyof typeof ROLES)[];

const isSame = (a: Place, b: Place) => a.track === b.track && a.lane === b.lane && a.row === b.row;
const section = (title: string, ...children: (Node | false)[]) =>
  h("section", {}, h("h3", {}, title), ...children);
const pairs = (rows: [string, string | Node][]) =>
  h("dl", {}, ...rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
const facts = (title: string, rows: Facts) => rows.length > 0 && section(title, pairs(rows));

const nameAt = (rank: Rank, place: Place, name: string) =>
  shownSliceName(rank, rank.outline!.tracks[place.track], name);

const isPython = (name: string) => /\.py\(\d+\)|^<(built-in|frozen|string)/.test(name);

/** Its folders are faint, so that the file, the line and the function stand out. */
function frame(text: string): HTMLElement {
  const [, folders = "", rest = text] = text.match(/^(.*\/)([^/]*\(\d+\).*)$/) ?? [];
  return h("li", {}, h("span", "faint", folders), rest);
}

function describe(rank: Rank, details: Details): (Node | false)[] {
  const { place, chains, chainCount } = details;
  const link = (to: Place) =>
    isSame(to, place)
      ? h("span", {}, to.name)
      : button(to.name, () => goToPlace(rank, to), "link", to.name);
  const stops = chains.length === 1 ? STOPS : (["work"] as const);
  const arrows = chains.flatMap((chain) =>
    stops.flatMap((stop): [string, Node][] =>
      chain[stop] ? [[t(ROLES[stop]), link(chain[stop])]] : [],
    ),
  );
  const more =
    chainCount > chains.length &&
    h("p", "faint", t("and {} more", count(chainCount - chains.length)));
  const { launch, work } = chains.length === 1 ? chains[0] : { launch: null, work: null };
  const timing: Facts = [
    [t("Start"), instant(place.start + alignment(rank).shift)],
    [t("Duration"), `${microseconds(place.end - place.start)} µs`],
  ];
  if (launch && work) timing.push([t("Launch to start"), duration(work.start - launch.start)]);
  const { hostAhead, groups, tracks } = rank.outline!;
  if (hostAhead && groups[tracks[place.track].group].label === "CPU")
    timing.push([t("Clock corrected by"), duration(-hostAhead)]);
  // The Python calls around an operator are the same frames as its recorded stack.
  const frames = details.recordedStack.split(/;\s*/).filter(Boolean);
  const around = details.stack.filter((each) => !frames.length || !isPython(each.name)).reverse();
  const named = details.arguments.map(([name, value]): [string, string] => [
    nameAt(rank, place, name),
    value,
  ]);
  const stack = (title: string, lines: HTMLElement[]) =>
    lines.length > 0 && h("div", "stack", section(title, h("ol", {}, ...lines)));
  return [
    h(
      "div",
      {},
      facts(t("Time"), timing),
      arrows.length > 1 && section(t("Arrows"), pairs(arrows), more),
    ),
    facts(
      t("Kernel"),
      details.kernel.map(([name, value]) => [name, tensors(value)]),
    ),
    h("div", {}, facts(t("Arguments"), named), facts(t("Operator"), details.operator)),
    facts(t("Counters"), details.counters),
    stack(
      t("Inside, innermost first"),
      around.map((each) => h("li", {}, link(each))),
    ),
    stack(t("Python stack, innermost first"), frames.map(frame)),
  ];
}

export class Panel {
  selected: Selected | null = null;
  private readonly slice = new Slot(h("div", "details column"));
  private readonly rangeTitle = h("strong", "text");
  private readonly sums = new SumTable(this.closer(), this.rangeTitle);
  private readonly grip = h("div", { className: "grip", title: t("Drag to resize") });
  readonly element = h("div", "panel column", this.grip, this.slice.element, this.sums.element);
  private shown = "";

  constructor(private readonly changed: () => void) {
    this.grip.onpointerdown = (start) => {
      const height = this.element.offsetHeight + start.clientY;
      drag(
        start,
        (event) =>
          (this.element.style.height = `${clamp(height - event.clientY, 80, innerHeight - 200)}px`),
      );
    };
  }

  private closer(): HTMLElement {
    return button("×", () => update({ slice: null, range: null }), "icon", t("Close (Esc)"));
  }

  /** Of the selection, on the axis. */
  get span(): Span | null {
    const { selected } = this;
    return selected
      ? onAxis(selected.rank, [selected.details.place.start, selected.details.place.end])
      : state.range;
  }

  /** Selects the stop before or after the selected slice on its first arrow. */
  follow(direction: -1 | 1): void {
    const chain = this.selected?.details.chains[0];
    if (!this.selected || !chain) return;
    const { rank, details } = this.selected;
    const stops = STOPS.map((stop) => chain[stop]).filter((each) => each !== null);
    const at = stops.findIndex((each) => isSame(each, details.place));
    const next = at < 0 ? stops.at(direction < 0 ? 0 : -1) : stops[at + direction];
    if (next) goToPlace(rank, next);
  }

  refresh(): void {
    const { slice, range } = state;
    const rank = slice ? ranks[slice.input] : currentRank();
    const { shift } = alignment(rank);
    const showsSums = !slice || state.sumsSlice;
    this.element.hidden = !rank.isOpen || (!slice && !range);
    this.slice.element.hidden = showsSums;
    this.sums.element.hidden = !showsSums;
    const key = JSON.stringify([rank.version, shift, slice]);
    if (this.shown !== (this.shown = key)) {
      this.selected = null;
      if (slice && rank.isOpen) this.showSlice(rank, { ...slice }, key);
    }
    if (this.element.hidden || !showsSums) return;
    if (slice) return this.sums.show(rank, { ...slice });
    const length = duration(range![1] - range![0]);
    this.rangeTitle.textContent = ranks.length > 1 ? t("{} of {}", length, rank.name) : length;
    this.sums.show(rank, { from: range![0] - shift, to: range![1] - shift });
  }

  private showSlice(rank: Rank, slice: Query, key: string): void {
    void this.slice.show(t("Reading the slice…"), async () => {
      const details = (await rank.ask("slice", slice))!;
      if (this.shown === key) {
        this.selected = { rank, details };
        this.rangeTitle.textContent = nameAt(rank, details.place, details.place.name);
      }
      this.changed();
      return [
        this.heading(rank, details.place),
        h("div", "facts scroll", ...describe(rank, details)),
      ];
    });
  }

  private heading(rank: Rank, place: Place): HTMLElement {
    const track = rank.outline!.tracks[place.track];
    const path = [
      ranks.length > 1 && rank.name,
      shownName(rank.outline!.groups[track.group].name),
      shownName(track.name),
    ];
    const name = nameAt(rank, place, place.name);
    return h(
      "div",
      "tools",
      this.closer(),
      h("strong", { className: "text", title: name }, name),
      h("span", "faint grow where", path.filter(Boolean).join(" › ")),
      button(t("Zoom to it"), () => this.span && fit(this.span), "", "F"),
      button(t("Sum its kernels"), () => update({ sumsSlice: true }), "", "M"),
    );
  }
}
