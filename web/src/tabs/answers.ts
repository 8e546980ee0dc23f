// The tabs whose HTML the server writes, as for `--html`.
import { ask } from "../api";
import { button, h, makeJump, nothing, select, Slot } from "../dom";
import { currentRank, Rank, rankChoices, ranks } from "../ranks";
import { state, update } from "../state";
import { rowsOf, takeAway } from "../take_away";
import { jumpToWallTime } from "../timeline/navigate";
import { counted, later, t } from "../words";
import { Tab, whenChanged } from "./tab";

/** A long answer has its contents beside it. */
function withContents(element: HTMLElement): HTMLElement {
  const FEWEST_SECTIONS = 5;
  const headings = [...element.querySelectorAll<HTMLElement>(":scope > section > h2")];
  if (headings.length < FEWEST_SECTIONS) return element;
  const links = headings.map((heading) =>
    button(heading.textContent!, () => heading.scrollIntoView(), "link"),
  );
  const contents = h("nav", { className: "contents", ariaLabel: t("Contents") }, ...links);
  return h("div", "with-contents", contents, element);
}

/** The server has escaped all names in it. Rows and shapes that have a time lead to the timeline. */
function answer(
  html: string,
  rankOf: (rank: number) => Rank | undefined = () => undefined,
): HTMLElement {
  const element = h("div", { className: "answer", innerHTML: html });
  for (const row of element.querySelectorAll<HTMLElement>("[data-start-ns]")) {
    const { rank: number, peer, startNs, endNs } = row.dataset;
    const [rank, beside] = [rankOf(Number(number)), peer ? rankOf(Number(peer)) : undefined];
    if (!rank) continue;
    makeJump(
      row,
      t("Show on the timeline"),
      () => void jumpToWallTime(rank, BigInt(startNs!), BigInt(endNs!), beside),
    );
  }
  for (const table of element.querySelectorAll("table")) {
    const name = table.closest("section")?.querySelector("h2")?.textContent ?? "table";
    table.parentElement!.after(takeAway(name, () => rowsOf(table)));
  }
  return withContents(element);
}

function rankTab(name: string, wait: string, subject: "report" | "health"): Tab {
  const slot = new Slot(h("div", "scroll"));
  const show = (rank = currentRank()) => {
    const inJob = (number: number) =>
      ranks.find(({ info }) => info.job === rank.info.job && info.rank === number);
    // A report's own rows may be of any device of its input.
    const rankOf = (number: number) =>
      number === rank.info.rank || rank.info.rank === null ? rank : inJob(number);
    void slot.show(wait, async () => [answer((await rank.ask(subject)).html, rankOf)]);
  };
  const refresh = whenChanged(() => currentRank().version, show);
  return { name, element: slot.element, needsRank: true, showsDamage: true, refresh };
}

export const reportTab = () => rankTab(later("Report"), t("Preparing the report…"), "report");

export const healthTab = () => rankTab(later("Health"), t("Checking…"), "health");

export function clusterTab(): Tab {
  const slot = new Slot(h("div", "scroll"));
  const show = () => {
    const { input, info } = currentRank();
    const size = ranks.filter((rank) => rank.info.job === info.job).length;
    void slot.show(t("Reading {}…", counted(size, "{} ranks")), async () => {
      const cluster = await ask("cluster", { input });
      const inputs = new Map(cluster.ranks.map((each) => [each.rank, ranks[each.input]]));
      return [answer(cluster.html, (rank) => inputs.get(rank))];
    });
  };
  const refresh = whenChanged(() => currentRank().info.job, show);
  return {
    name: later("Cluster"),
    element: slot.element,
    needsRank: false,
    showsDamage: true,
    refresh,
  };
}

export function runsTab(): Tab {
  const slot = new Slot(h("div", "scroll"));
  const show = () =>
    void slot.show(t("Comparing…"), async () => [answer((await ask("runs")).html)]);
  return {
    name: later("All runs"),
    element: slot.element,
    needsRank: false,
    showsDamage: true,
    refresh: whenChanged(() => "", show),
  };
}

export function diffTab(): Tab {
  const slot = new Slot(h("div", "scroll"));
  // By default, the same rank of another job.
  const other = () => {
    const { job, rank } = currentRank().info;
    const elsewhere = ranks.filter((each) => each.info.job !== job);
    const twin = elsewhere.find((each) => each.info.rank === rank) ?? elsewhere[0];
    if (state.other !== null && state.other !== state.current) return state.other;
    return twin?.input ?? (state.current + 1) % ranks.length;
  };
  const compare = (current: number, second: number) =>
    update({
      other: second,
      ...(current !== state.current && { current, shown: [current], view: null, range: null }),
    });
  const swap = () => compare(other(), state.current);
  // Choosing the other side's input swaps the two, so that they never are the same.
  const before = select(t("Before"), rankChoices(), "", (value) =>
    +value === other() ? swap() : compare(+value, other()),
  );
  const after = select(t("After"), rankChoices(), "", (value) =>
    +value === state.current ? swap() : compare(state.current, +value),
  );
  const bar = h("div", "tools", t("Before"), before, t("After"), after, button(t("Swap"), swap));
  const show = () => {
    if (ranks.length < 2)
      return slot.put(
        nothing(t("There is nothing to compare with. Run `npuprof view BEFORE AFTER`.")),
      );
    before.value = `${state.current}`;
    after.value = `${other()}`;
    void slot.show(t("Comparing…"), async () => {
      const { html } = await ask("diff", { input: state.current, other: other() });
      return [answer(html)];
    });
  };
  const element = h("div", "diff column", ranks.length > 1 && bar, slot.element);
  return {
    name: later("Diff"),
    showsDamage: true,
    element,
    needsRank: false,
    refresh: whenChanged(() => [state.current, other()], show),
  };
}
