import { ask } from "./api";
import { button, failure, fill, h, isTyping, select, waiting } from "./dom";
import { bytes } from "./format";
import { helpDialog } from "./help";
import { notice, noticeKey } from "./notice";
import {
  alignClocks,
  currentRank,
  listRanks,
  rankChoices,
  ranks,
  shownRanks,
  showRanks,
} from "./ranks";
import { onChange, state, update } from "./state";
import { clusterTab, diffTab, healthTab, reportTab, runsTab } from "./tabs/answers";
import { kernelsTab } from "./tabs/kernels";
import { memoryTab } from "./tabs/memory";
import { sqlTab } from "./tabs/sql";
import type { Tab } from "./tabs/tab";
import { Timeline } from "./timeline/timeline";
import { language, learn, t } from "./words";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): void {
  root.dataset.theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
}

function switchTheme(): void {
  localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
  applyTheme();
  update();
}

/** An address may have been edited, or be of another run of the server. */
function mendState(tabs: Tab[]): void {
  const exists = (input: number) => input in ranks;
  if (!tabs.some((tab) => tab.name.toLowerCase() === state.tab)) state.tab = "timeline";
  state.shown = state.shown.filter(exists);
  if (!exists(state.current)) state.current = 0;
  if (!state.shown.length) state.shown = [state.current];
  if (!state.shown.includes(state.current)) state.current = state.shown[0];
  if (state.other !== null && !exists(state.other)) state.other = null;
  if (state.slice && !state.shown.includes(state.slice.input)) state.slice = null;
}

function rankPickers(): [HTMLSelectElement, HTMLSelectElement] {
  const current = select(t("Rank"), rankChoices(), "", (value) => {
    const swapped = state.shown.map((input) => (input === state.current ? +value : input));
    showRanks(state.shown.includes(+value) ? state.shown : swapped, +value);
  });
  const add = select(t("Add a rank"), [["", t("Add a rank…")], ...rankChoices()], "", (value) => {
    add.value = "";
    showRanks([...new Set([...state.shown, +value])], state.current);
  });
  return [current, add];
}

/** What a reader must know about the ranks on the screen, whichever tab is open. */
function warnings(): string[] {
  const concerned = state.tab === "timeline" ? shownRanks() : [currentRank()];
  return concerned.flatMap(({ isOpen, outline, status, name }) => {
    if (!isOpen) return [];
    // The folders would push the cause off the line. The Health tab has them.
    const lines = outline!.damage
      .slice(0, 1)
      .map((each) => t("Damaged: {}", each.replace(/^[^:]*\/(?=[^:]*: )/, "")));
    if (outline!.damage.length > 1) lines[0] += ` ${t("(Health lists more.)")}`;
    if (status!.needs > status!.budget)
      lines.push(
        t(
          "{} takes about {}, which is over the memory budget of {}.",
          name,
          bytes(status!.needs),
          bytes(status!.budget),
        ),
      );
    return lines;
  });
}

async function start(): Promise<void> {
  root.lang = language;
  if (language !== "en") learn(await ask("words"));
  listRanks(await ask("inputs"));
  const tabs: Tab[] = [
    new Timeline(),
    reportTab(),
    kernelsTab(),
    memoryTab(),
    clusterTab(),
    diffTab(),
    ...(ranks.at(-1)!.info.job > 0 ? [runsTab()] : []),
    sqlTab(),
    healthTab(),
  ];
  const buttons = tabs.map((tab) =>
    button(t(tab.name), () => update({ tab: tab.name.toLowerCase() })),
  );
  for (const each of buttons) each.role = "tab";
  const help = helpDialog();
  const [picker, adder] = rankPickers();
  const path = h("span", "path grow");
  const standIn = h("div", "stand-in");
  const header = h(
    "header",
    {},
    h("strong", {}, "npuprof"),
    h("nav", { role: "tablist" }, ...buttons),
    path,
    ...(ranks.length > 1 ? [adder, picker] : []),
    button("◐", switchTheme, "icon", t("Light or dark (T)")),
    button("?", () => help.showModal(), "icon", t("Keys and mouse (?)")),
  );
  const warning = h("div", { className: "damage-banner", role: "alert" });
  fill(
    document.body,
    header,
    warning,
    h("main", {}, ...tabs.map((tab) => tab.element), standIn),
    help,
  );

  let shownNotice = "";
  onChange(() => {
    mendState(tabs);
    for (const rank of shownRanks()) if (!rank.status && !rank.error) void rank.open();
    alignClocks();
    const rank = currentRank();
    const active = tabs.find((tab) => tab.name.toLowerCase() === state.tab)!;
    standIn.hidden = !active.needsRank || rank.isOpen;
    if (!standIn.hidden && shownNotice !== (shownNotice = noticeKey(rank)))
      fill(standIn, notice(rank));
    tabs.forEach((tab, at) => {
      tab.element.hidden = tab !== active || !standIn.hidden;
      buttons[at].ariaSelected = `${tab === active}`;
    });
    const text = active.showsDamage ? "" : warnings().join("\n");
    if (warning.textContent !== text) warning.textContent = warning.title = text;
    picker.value = `${rank.input}`;
    adder.hidden = state.tab !== "timeline";
    path.title = rank.info.path;
    path.textContent = rank.info.path.split("/").at(-1)!;
    document.title = `${path.textContent} – npuprof`;
    if (standIn.hidden) active.refresh();
  });
  addEventListener("keydown", (event) => {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "?") help.open ? help.close() : help.showModal();
    if (event.key === "t") switchTheme();
  });
  prefersDark.onchange = () => {
    applyTheme();
    update();
  };
  addEventListener("resize", () => update());
  update();
}

applyTheme();
fill(document.body, waiting(""));
start().catch((error) => fill(document.body, failure(error)));
