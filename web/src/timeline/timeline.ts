// The timeline's tab: it puts the parts together, and handles the pointer.
import type { Span } from "../api";
import { drag, h, messageOf } from "../dom";
import { duration, quantity } from "../format";
import { runAt, Scale } from "../paint";
import { alignment, shownRanks } from "../ranks";
import { state, update } from "../state";
import type { Tab } from "../tabs/tab";
import { tooltip } from "../tooltip";
import { counted, later, t } from "../words";
import { Painter } from "./draw";
import { listenToKeys } from "./keys";
import { Labels } from "./labels";
import { fit, pan, selectPlace, setView, view, wishes, zoom } from "./navigate";
import { shownSliceName } from "./own_names";
import { Overview } from "./overview";
import { Panel } from "./panel";
import { isPinned, LANE_HEIGHT, lanesOf, Layout, RULER_HEIGHT, TRACK_MARGIN } from "./rows";
import { Search } from "./search";
import { WhatIf } from "./what_if";
import { RUN, Windows } from "./windows";

const REACH_PIXELS = 3;
const DOUBLE_CLICK_MS = 450;

export class Timeline implements Tab {
  readonly name = later("Timeline");
  readonly element: HTMLElement;

  private readonly canvas = h("canvas", {
    className: "tracks",
    role: "img",
    ariaLabel: "Timeline",
  });
  private readonly labels = new Labels();
  private readonly stage = h("div", "stage", this.canvas, this.labels.element, h("div", "corner"));
  private readonly spacer = h("div");
  private readonly scroller = h("div", "scroller", this.stage, this.spacer);
  private readonly alert = h("div", { className: "banner", role: "alert" });
  private readonly overview = new Overview();
  private readonly search = new Search();
  private readonly windows = new Windows(() => this.redraw());
  private readonly panel = new Panel(() => this.redraw());
  private readonly whatIf = new WhatIf(() => this.redraw());
  private lastClick: { event: PointerEvent; span: Promise<Span | null> } | null = null;
  private layout = new Layout();
  private layoutKey = "";
  private frame = 0;
  private anchor = 0.5;

  constructor() {
    const { canvas, scroller, panel, search } = this;
    const top = h("div", "top", search.element, this.overview.canvas, this.whatIf.opener);
    this.element = h(
      "div",
      "timeline column",
      this.alert,
      top,
      this.whatIf.element,
      scroller,
      panel.element,
    );
    new ResizeObserver(() => this.redraw()).observe(scroller);
    scroller.onscroll = () => {
      if (scroller.clientHeight && this.isSettled) update({ scroll: scroller.scrollTop });
    };
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.hover(event);
    canvas.onpointerleave = (event) => {
      this.anchor = 0.5;
      tooltip(event);
    };
    this.element.addEventListener("pointerdown", (event) => this.pressAgain(event), true);
    listenToKeys({ panel, search, scroller, anchor: () => this.anchor });
  }

  /** Of several ranks, each has a notice of its own. */
  get needsRank(): boolean {
    return state.shown.length === 1;
  }

  refresh(): void {
    this.search.refresh();
    this.panel.refresh();
    this.whatIf.refresh();
    this.redraw();
  }

  /** Until then the rows may be too few for the scroll that the address asks for. */
  private get isSettled(): boolean {
    return shownRanks().every((rank) => !rank.isLoading);
  }

  private get scale(): Scale {
    return new Scale(view(), this.canvas.clientWidth);
  }

  private redraw(): void {
    this.canvas.ariaBusy = "true";
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      if (!this.element.hidden) this.draw();
    });
  }

  private draw(): void {
    const key = JSON.stringify([
      shownRanks().map((rank) => [rank.version, rank.status?.part]),
      [...state.pinned],
      [...state.toggled],
    ]);
    if (this.layoutKey !== (this.layoutKey = key)) this.layout = new Layout();
    this.alert.hidden = !this.windows.error;
    this.alert.textContent = this.windows.error;
    const { layout, scroller, canvas } = this;
    const height = scroller.clientHeight;
    const overflow = Math.max(RULER_HEIGHT + layout.height - height, 0);
    this.stage.style.height = `${height}px`;
    this.spacer.style.height = `${overflow}px`;
    if (wishes.scroll) this.scrollToSelection(height);
    if (this.isSettled) state.scroll = Math.max(Math.min(state.scroll, overflow), 0);
    if (Math.abs(scroller.scrollTop - state.scroll) >= 1) scroller.scrollTop = state.scroll;

    this.windows.want(layout, this.scale, height);
    this.labels.show(layout, height);
    new Painter(canvas, layout, this.scale).draw(this.windows, this.panel.selected);
    this.overview.draw();
    this.whatIf.draw(this.scale);
    canvas.ariaBusy = `${this.windows.isBusy || !this.isSettled}`;
  }

  private scrollToSelection(height: number): void {
    wishes.scroll = false;
    const { slice } = state;
    const rank = shownRanks().find((each) => each.input === slice?.input);
    const row = slice && rank?.isOpen && this.layout.rowOf(rank, slice.track);
    if (!row || isPinned(row)) return;
    const y = this.layout.laneY(row, slice.lane);
    const [top, bottom] = [RULER_HEIGHT + this.layout.pinnedHeight, height];
    if (y < top + LANE_HEIGHT / 2) state.scroll -= top + 2 * LANE_HEIGHT - y;
    else if (y > bottom - LANE_HEIGHT / 2) state.scroll += y - bottom + 2 * LANE_HEIGHT;
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    tooltip(event);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32;
    const { width } = this.scale;
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan(((event.deltaX || event.deltaY) * unit) / width);
    } else {
      // A pinch comes as a wheel with the control key, in small steps.
      const isPinch = event.ctrlKey && Math.abs(event.deltaY) < 50;
      zoom(Math.exp(event.deltaY * unit * (isPinch ? 0.012 : 0.003)), event.offsetX / width);
    }
  }

  private press(start: PointerEvent): void {
    if (start.button !== 0) return;
    const { scale } = this;
    const { offsetX, offsetY } = start;
    const { scroll } = state;
    const selects = start.shiftKey || offsetY < RULER_HEIGHT;
    const current = this.hit(start)?.row.rank.input ?? state.current;
    const move = (event: PointerEvent) => {
      if (selects) {
        const [from, to] = [offsetX, event.offsetX]
          .sort((a, b) => a - b)
          .map((x) => Math.round(scale.time(x)));
        update({ current, slice: null, range: [from, Math.max(to, from + 1)] });
      } else {
        state.scroll = scroll + offsetY - event.offsetY;
        setView([
          scale.time(offsetX - event.offsetX),
          scale.time(offsetX - event.offsetX + scale.width),
        ]);
      }
    };
    drag(start, move, (hasMoved) => {
      this.lastClick = hasMoved ? null : { event: start, span: this.click(start) };
    });
  }

  /** A click opens the panel and may scroll, so the second of two can land on anything. */
  private pressAgain(second: PointerEvent): void {
    const first = this.lastClick;
    this.lastClick = null;
    if (!first || second.timeStamp - first.event.timeStamp > DOUBLE_CLICK_MS) return;
    if (Math.hypot(second.x - first.event.x, second.y - first.event.y) > REACH_PIXELS) return;
    second.stopPropagation();
    second.preventDefault();
    // The click that follows then goes to the canvas, and not to a button of the panel.
    this.canvas.setPointerCapture(second.pointerId);
    void first.span.then((span) => span && fit(span));
  }

  /** The lane under the pointer, and the time on its rank's clock. */
  private hit({ offsetX, offsetY }: MouseEvent) {
    const { layout } = this;
    const row = layout.visible(offsetY + 1).find((each) => offsetY < layout.y(each) + each.height);
    if (offsetY < RULER_HEIGHT || row?.kind !== "track") return null;
    const lane = Math.floor((offsetY - layout.y(row) - TRACK_MARGIN) / LANE_HEIGHT);
    const time = this.scale.time(offsetX) - alignment(row.rank).shift;
    return { row, lane: Math.max(Math.min(lane, lanesOf(row) - 1), 0), time };
  }

  /** Selects what is there, and gives its time on the axis. */
  private async click(event: MouseEvent): Promise<Span | null> {
    const hit = this.hit(event);
    const reach = REACH_PIXELS * this.scale.nsPerPixel;
    try {
      const details =
        hit?.row.track.lanes &&
        (await hit.row.rank.ask("slice", {
          track: hit.row.number,
          lane: hit.lane,
          time: hit.time,
          reach,
        }));
      if (!details) {
        update({ slice: null, range: null });
        return null;
      }
      selectPlace(hit.row.rank, details.place);
      const { shift } = alignment(hit.row.rank);
      return [details.place.start + shift, details.place.end + shift];
    } catch (error) {
      this.windows.error = messageOf(error);
      this.redraw();
      return null;
    }
  }

  private hover(event: PointerEvent): void {
    this.anchor = event.offsetX / this.scale.width;
    const lines = event.buttons ? [] : this.describe(event);
    this.canvas.style.cursor =
      event.offsetY < RULER_HEIGHT || event.shiftKey ? "col-resize" : lines.length ? "pointer" : "";
    tooltip(event, lines);
  }

  private describe(event: MouseEvent): string[] {
    const hit = this.hit(event);
    const data = hit && this.windows.of(hit.row);
    const runs = data?.lanes[hit!.lane];
    if (!hit || !data || !runs) return [];
    const { track } = hit.row;
    if (!track.lanes) {
      const at = runAt(runs, 4, hit.time);
      if (at < 0) return [];
      const [least, most] = [runs[at + 1], runs[at + 2]].map((value) =>
        quantity(value, track.unit),
      );
      return [track.name, least === most ? most : t("{} to {}", least, most)];
    }
    const reach = REACH_PIXELS * this.scale.nsPerPixel;
    const at = [0, reach]
      .map((ahead) => runAt(runs, RUN, hit.time + ahead))
      .find((each) => each >= 0 && runs[each] + runs[each + 1] + reach >= hit.time);
    if (at === undefined) return [];
    const others = runs[at + 3] - 1;
    const length = duration(runs[at + 1]);
    return [
      shownSliceName(hit.row.rank, track, data.names[runs[at + 2]]),
      others ? t("and {} in {}", counted(others, "{} shorter slices"), length) : length,
    ];
  }
}
