// The sortable table of kernels: of a range, of a slice, or of a whole rank.
import type { Answers, Query, SumRow } from "./api";
import { button, h, makeJump, nothing, select, Slot } from "./dom";
import { count, microseconds, tensors } from "./format";
import { Rank } from "./ranks";
import { state, update } from "./state";
import { Rows, takeAway } from "./take_away";
import { selectLongest } from "./timeline/navigate";
import { counted, later, t } from "./words";

type Column = [key: keyof SumRow, heading: string];

const NAME: Column = ["name", later("Kernel")];
const TYPE: Column = ["type", later("Type")];
const CORE: Column = ["core", later("Core")];
const GROUPINGS: Record<string, { title: string; texts: Column[] }> = {
  name: { title: later("By kernel"), texts: [NAME, TYPE, CORE] },
  type: { title: later("By type"), texts: [TYPE, CORE] },
  shape: {
    title: later("By kernel and shape"),
    texts: [NAME, ["shapes", later("Input shapes")], CORE],
  },
};
const NUMBERS: Column[] = [
  ["count", later("Runs")],
  ["total", later("Total (µs)")],
  ["mean", later("Mean (µs)")],
  ["least", later("Min (µs)")],
  ["most", later("Max (µs)")],
];

const grouping = () => (Object.keys(GROUPINGS).includes(state.grouping) ? state.grouping : "name");

function summarise(sums: Answers["kernels"]): string {
  const parts = [t("{}, {} µs in all", counted(sums.count, "{} runs"), microseconds(sums.total))];
  if (sums.collectives)
    parts.push(
      t(
        "{} µs of that in {}",
        microseconds(sums.collectivesTotal),
        counted(sums.collectives, "{} collectives"),
      ),
    );
  if (sums.lines > sums.rows.length)
    parts.push(t("the first {} of {} rows", sums.rows.length, count(sums.lines)));
  return parts.join("; ");
}

export class SumTable {
  readonly element: HTMLElement;
  private readonly body = new Slot(h("div", "scroll"));
  private readonly summary = h("span", "summary text grow");
  private readonly filter = h("input", {
    type: "search",
    placeholder: t("Filter"),
    ariaLabel: t("Filter"),
  });
  private readonly groupings = select(
    t("Grouping"),
    Object.entries(GROUPINGS).map(([key, { title }]) => [key, t(title)]),
    "name",
    (grouping) => update({ grouping }),
  );
  private readonly sorting = { order: "total", rising: false };
  private subject: { rank: Rank; what: Query } | null = null;
  private shown = "";

  constructor(...lead: Node[]) {
    this.filter.oninput = () => update({ filter: this.filter.value });
    const bar = h(
      "div",
      "tools",
      ...lead,
      this.summary,
      takeAway("kernels", () => this.allRows()),
      this.filter,
      this.groupings,
    );
    this.element = h("div", "sums column", bar, this.body.element);
  }

  /** `what` is a range on the rank's own clock, a slice, or nothing for the whole rank. */
  show(rank: Rank, what: Query): void {
    this.subject = { rank, what };
    const { query } = this;
    if (this.shown === (this.shown = JSON.stringify([rank.version, query]))) return;
    if (this.filter.value !== state.filter) this.filter.value = state.filter;
    this.groupings.value = grouping();
    const summary = h("span");
    this.summary.replaceChildren(summary);
    void this.body.show(t("Summing kernels…"), async () => {
      const sums = await rank.ask("kernels", query);
      summary.textContent = summary.title = summarise(sums);
      if (sums.count) return [this.table(rank, sums)];
      if (state.filter) return [nothing(t("No kernel matches the filter."))];
      if ("row" in what) return [nothing(t("This slice has no kernels."))];
      return [
        nothing(
          "from" in what ? t("No kernel starts in this range.") : t("This input has no kernels."),
        ),
      ];
    });
  }

  private get query(): Query {
    return { ...this.subject?.what, ...this.sorting, by: grouping(), filter: state.filter };
  }

  private async allRows(): Promise<Rows> {
    const { rows } = await this.subject!.rank.ask("kernels", { ...this.query, all: true });
    const { texts } = GROUPINGS[grouping()];
    const values = (row: SumRow) => [
      ...texts.map(([key]) => `${row[key]}`.replace(/^"|"$/g, "")),
      ...NUMBERS.map(([key]) => (key === "count" ? row.count : +row[key] / 1e3)),
    ];
    return [[...texts, ...NUMBERS].map(([, heading]) => t(heading)), ...rows.map(values)];
  }

  private heading([key, text]: Column, isNumber: boolean): HTMLElement {
    const { sorting } = this;
    const sort = () => {
      sorting.rising = sorting.order === key ? !sorting.rising : !isNumber;
      sorting.order = key;
      update();
    };
    const ariaSort = sorting.order !== key ? null : sorting.rising ? "ascending" : "descending";
    return h(
      "th",
      { className: isNumber ? "number" : "", ariaSort },
      button(t(text), sort, "plain"),
    );
  }

  private table(rank: Rank, sums: Answers["kernels"]): HTMLElement {
    const texts = GROUPINGS[grouping()].texts.filter(([key]) => sums.rows.some((row) => row[key]));
    const line = (row: SumRow) => {
      const share = `${((100 * row.total) / (sums.total || 1)).toFixed(1)}%`;
      const meter = h("td", "number meter", share);
      meter.style.setProperty("--share", share);
      const text = (key: keyof SumRow) => (key === "shapes" ? tensors(row.shapes) : `${row[key]}`);
      const number = (key: keyof SumRow) => (key === "count" ? count : microseconds)(+row[key]);
      const cells = [
        ...texts.map(([key]) => h("td", { className: "name", title: text(key) }, text(key))),
        ...NUMBERS.map(([key]) => h("td", "number", number(key))),
      ];
      return makeJump(
        h("tr", {}, ...cells, meter),
        t("Go to the longest run"),
        () => void selectLongest(rank, row),
      );
    };
    const headings = [
      ...texts.map((each) => this.heading(each, false)),
      ...NUMBERS.map((each) => this.heading(each, true)),
      h("th", "number", sums.collectives ? t("Share, with collectives") : t("Share")),
    ];
    return h(
      "table",
      "grid",
      h("thead", {}, h("tr", {}, ...headings)),
      h("tbody", {}, ...sums.rows.map(line)),
    );
  }
}
