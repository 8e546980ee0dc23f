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

const secondsThatFit = (status: Status) =>
  Number(
    ((status.length / 1e9) * Math.min(1, (0.95 * status.budget) / status.wholeNeeds)).toPrecision(
      2,
    ),
  );

/** Every recording has seconds, so the form starts with as many of those as fit. */
export function partForm(rank: Rank): HTMLElement {
  const status = rank.status!;
  const words: Record<string, string> = { steps: t("Steps"), time: t("Seconds") };
  const [, given = "time", from = "0", to = `${secondsThatFit(status) || 1}`] =
    status.part.match(/(\w+):(.*)-(.*)/) ?? [];
  const field = (ariaLabel: string, value: string) =>
    h("input", { type: "number", min: "0", step: "any", required: true, ariaLabel, value });
  const [first, last] = [field(t("From"), from), field(t("To"), to)];
  const warning = h("span", "warning");
  const oninput = () => {
    const share =
      kind.value === "time" && status.length
        ? ((+last.value - +first.value) * 1e9) / status.length
        : 0;
    const needs = status.wholeNeeds * Math.min(1, share);
    warning.textContent =
      needs > status.budget ? t("That needs {}, which is over the budget.", bytes(needs)) : "";
  };
  const kind = select(
    t("Kind of part"),
    status.parts.map((each) => [each, words[each]]),
    given,
    () => {
      first.value = last.value = "";
      oninput();
    },
  );
  const onsubmit = (event: Event) => {
    event.preventDefault();
    open(rank, `${kind.value}:${first.value}-${last.value}`);
  };
  const choice = status.parts.length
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
    const canNarrow = status.parts.length > 0;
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
      canNarrow && h("div", {}, t("Choose a part:")),
      partForm(rank),
    );
  }
  return box(
    t("{} was closed, to stay within the memory budget or to open another part of it.", rank.name),
    button(t("Open again"), () => open(rank)),
  );
}
