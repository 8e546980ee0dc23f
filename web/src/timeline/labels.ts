// The names of the rows, as elements. Only those on the screen exist.
import { button, h, nothing } from "../dom";
import { notice, noticeKey, partForm } from "../notice";
import { alignment, Rank, showRanks } from "../ranks";
import { state, update } from "../state";
import { counted, t } from "../words";
import { shownName } from "./own_names";
import {
  allTracksKey,
  isBrief,
  isPinned,
  LANE_HEIGHT,
  Layout,
  Row,
  RULER_HEIGHT,
  toggle,
  TrackRow,
} from "./rows";

function folder(row: Row, ...children: (Node | string | false)[]): HTMLElement {
  const onclick = () => {
    toggle(state.toggled, row.key);
    update();
  };
  return h(
    "button",
    { className: "plain fold", ariaExpanded: `${!row.isFolded}`, onclick },
    ...children,
  );
}

function trackLabel(row: TrackRow): Node[] {
  const group = row.rank.outline!.groups[row.track.group].name;
  const where = state.shown.length > 1 ? row.rank.name : group;
  const lacksHeading = isBrief(row.rank) && !["Ascend Hardware", "Communication"].includes(group);
  const track = shownName(row.track.name);
  const text = row.isPinned
    ? `${shownName(where)} · ${track}`
    : lacksHeading
      ? `${track} · ${shownName(group)}`
      : track;
  const name = h("span", { className: "text", title: `${group}: ${row.track.name}` }, text);
  const pin = () => {
    toggle(state.pinned, row.key);
    update();
  };
  return [
    row.track.lanes === 1
      ? h("span", "fold", name)
      : folder(
          row,
          name,
          row.isFolded && row.track.lanes > 1 && h("span", "faint", t("{} deep", row.track.lanes)),
        ),
    button("", pin, "plain pin", row.isPinned ? t("Unpin") : t("Pin to the top")),
  ];
}

function rankNote(rank: Rank): string {
  const [kind, range] = (rank.status?.part ?? "").split(":");
  const ends = range?.split("-");
  const part =
    ends &&
    (kind === "time" ? t("only seconds {} to {}", ...ends) : t("only steps {} to {}", ...ends));
  return [part, alignment(rank).how].filter(Boolean).join(", ");
}

function rankLabel(row: Row): (Node | false)[] {
  const { rank } = row;
  const close = () => {
    const shown = state.shown.filter((input) => input !== rank.input);
    showRanks(shown, shown.includes(state.current) ? state.current : shown[0]);
  };
  const widen = () => {
    toggle(state.toggled, allTracksKey(rank));
    update();
  };
  return [
    folder(row, h("span", "text", rank.name)),
    h("span", "faint grow", rankNote(rank)),
    rank.isOpen && Boolean(rank.status?.part.includes(":")) && partForm(rank),
    state.shown.length > 1 &&
      button(isBrief(rank) ? t("All tracks") : t("Fewer tracks"), widen, "link"),
    state.shown.length > 1 && button("×", close, "icon", t("Take off the timeline")),
  ];
}

function contents(row: Row): (Node | false)[] {
  if (row.kind === "track") return trackLabel(row);
  if (row.kind === "rank") return rankLabel(row);
  if (row.kind !== "group")
    return [
      row.rank.isOpen
        ? nothing(t("This input has no events to draw. The Health tab may say why."))
        : notice(row.rank),
    ];
  const { name, label } = row.rank.outline!.groups[row.number];
  const note = row.isFolded ? counted(row.tracks, "{} tracks") : label;
  return [
    folder(
      row,
      h("span", { className: "text", title: name }, shownName(name)),
      h("span", "faint", note),
    ),
  ];
}

export class Labels {
  readonly element = h("div", "labels");
  private elements = new Map<string, HTMLElement>();

  show(layout: Layout, height: number): void {
    const kept = new Map<string, HTMLElement>();
    for (const row of layout.visible(height)) {
      const note = [row.kind === "rank" && rankNote(row.rank), isBrief(row.rank)];
      const key = [
        row.key,
        noticeKey(row.rank),
        row.isFolded,
        isPinned(row),
        state.shown.length,
        note,
      ].join();
      const element =
        this.elements.get(key) ??
        h("div", `row of-${row.kind}${isPinned(row) ? " pinned" : ""}`, ...contents(row));
      element.style.top = `${layout.y(row)}px`;
      element.style.height = `${row.height}px`;
      // A tall track keeps its name in sight while its top scrolls away.
      const hidden = RULER_HEIGHT + layout.pinnedHeight - layout.y(row);
      const isSticky = row.kind === "track" && !isPinned(row) && hidden > 0;
      element.style.paddingTop = isSticky
        ? `${Math.max(0, Math.min(hidden, row.height - LANE_HEIGHT - 4))}px`
        : "";
      if (!element.isConnected) this.element.append(element);
      kept.set(key, element);
    }
    for (const [key, element] of this.elements) if (!kept.has(key)) element.remove();
    this.elements = kept;
  }
}
