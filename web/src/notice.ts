// What stands in for a rank that is not open.
import type { Status } from "./api";
import { button, failure, h, select } from "./dom";
import { bytes, duration } from "./format";
import { Rank } from "./ranks";
import { update } from "./state";
import { t } from "./words";

function open(rank: Rank, part?: string): void {
  void rank.open(part);
  update();
}

const shareThatFits = (status: Status) => Math.min(1, (0.95 * status.budget) / status.wholeNeeds);

const secondsThatFit = (status: Status) =>
  Number(((status.length / 1e9) * shareThatFits(status)).toPrecision(2));

const stepsBetween = (status: Status, from = 0, to = Infinity) =>
  status.steps.reduce(
    (sum, [first, last]) => sum + Math.max(0, Math.min(last, to) - Math.max(first, from) + 1),
    0,
  );

const stepsThatFit = (status: Status) => Math.floor(stepsBetween(status) * shareThatFits(status));

/** The first steps or seconds, as many as fit. */
function firstPart(status: Status, kind: string): [string, string] {
  if (kind === "time") return ["0", `${secondsThatFit(status) || 1}`];
  const [[first, last]] = status.steps;
  return [`${first}`, `${Math.min(last, first + Math.max(1, stepsThatFit(status)) - 1)}`];
}

function describeSteps(status: Status): string {
  if (!status.steps.length) return t("It has no step marks.");
  const ranges = status.steps.map(([first, last]) => (first < last ? `${first}–${last}` : first));
  return t("It has the steps {}, of which about {} fit.", ranges.join(", "), stepsThatFit(status));
}

/** Steps without marks are not offered, since inferring them takes the whole recording. */
export function partForm(rank: Rank): HTMLElement {
  const status = rank.status!;
  const kinds: [string, string][] = [["time", t("Seconds")]];
  if (status.steps.length) kinds.unshift(["steps", t("Steps")]);
  const [, given = stepsThatFit(status) ? "steps" : "time", ...range] =
    status.part.match(/(\w+):(.*)-(.*)/) ?? [];
  const [from, to] = range.length ? range : firstPart(status, given);
  const field = (ariaLabel: string, value: string) =>
    h("input", { type: "number", min: "0", step: "any", required: true, ariaLabel, value });
  const [first, last] = [field(t("From"), from), field(t("To"), to)];
  const warning = h("span", "warning");
  const oninput = () => {
    const share =
      kind.value === "steps"
        ? stepsBetween(status, +first.value, +last.value) / stepsBetween(status)
        : status.length && ((+last.value - +first.value) * 1e9) / status.length;
    const needs = status.wholeNeeds * Math.min(1, share);
    warning.textContent =
      needs > status.budget ? t("That needs {}, which is over the budget.", bytes(needs)) : "";
  };
  const kind = select(t("Kind of part"), kinds, given, (value) => {
    [first.value, last.value] = firstPart(status, value);
    oninput();
  });
  const onsubmit = (event: Event) => {
    event.preventDefault();
    open(rank, `${kind.value}:${first.value}-${last.value}`);
  };
  const choice = status.hasParts
    ? [kind, first, t("to"), last, h("button", "primary", t("Open"))]
    : [];
  return h(
    "form",
    { className: "tools", onsubmit, oninput },
    ...choice,
    button(t("Open all of it"), () => open(rank, "all")),
    warning,
  );
}

/** Changes whenever the notice would. */
export const noticeKey = (rank: Rank) =>
  `${rank.version}/${rank.status?.state}/${Math.round((rank.status?.progress ?? 0) * 50)}`;

export function notice(rank: Rank): HTMLElement {
  const { status } = rank;
  const box = (...children: (Node | string | false)[]) => h("div", "notice", ...children);
  if (rank.error) {
    const wasPart = status && (status.part || status.wholeNeeds > status.budget);
    return box(
      failure(rank.error),
      wasPart ? partForm(rank) : button(t("Try again"), () => open(rank)),
    );
  }
  if (rank.isLoading || !status) {
    const bar = h("progress");
    if (status && status.progress > 0 && status.progress < 1) bar.value = status.progress;
    return box(t("Reading {}…", status ? `${rank.name} (${bytes(status.bytes)})` : rank.name), bar);
  }
  if (status.state === "too-large") {
    const canNarrow = status.hasParts;
    return box(
      h(
        "div",
        {},
        t(
          "{} needs up to {}, and the memory budget is {}.",
          rank.name,
          bytes(status.needs),
          bytes(status.budget),
        ),
      ),
      canNarrow &&
        status.length > 0 &&
        h(
          "div",
          {},
          t(
            "It lasts {}, of which about {} fit.",
            duration(status.length),
            duration(secondsThatFit(status) * 1e9),
          ),
        ),
      canNarrow && h("div", {}, describeSteps(status)),
      canNarrow && h("div", {}, t("Choose a part:")),
      partForm(rank),
    );
  }
  return box(
    t("{} was closed, to stay within the memory budget or to open another part of it.", rank.name),
    button(t("Open again"), () => open(rank)),
  );
}
