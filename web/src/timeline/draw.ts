// Draws the ruler, the tracks, and the selection with its arrows.
import type { Details, Place } from "../api";
import { clamp, duration, quantity } from "../format";
import { Colours, colours, drawSeries, Pen, prepare, Scale } from "../paint";
import { alignment, Rank } from "../ranks";
import { state } from "../state";
import { t } from "../words";
import { shownSliceName } from "./own_names";
import {
  isPinned,
  LANE_HEIGHT,
  lanesOf,
  Layout,
  Row,
  RULER_HEIGHT,
  TRACK_MARGIN,
  TrackRow,
} from "./rows";
import { RUN, TrackData, Windows } from "./windows";

export interface Selected {
  rank: Rank;
  details: Details;
}

const SLICE_HEIGHT = LANE_HEIGHT - 1;
const WAITING = /^(Free|(event|notify)[ _]wait(_sqe)?)$/i;

export class Painter {
  private readonly pen: Pen;
  private readonly palette: Colours = colours();
  private readonly height: number;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly layout: Layout,
    private readonly scale: Scale,
  ) {
    this.pen = prepare(canvas);
    this.height = canvas.clientHeight;
  }

  draw(windows: Windows, selected: Selected | null): void {
    const { layout } = this;
    if (!layout.rows.some((row) => row.rank.outline?.tracks.length)) return;
    const ticks = this.scale.ticks();
    // Pinned rows come last, and cover what has scrolled beneath them.
    for (const row of layout.visible(this.height).reverse()) {
      if (row.kind === "notice") continue;
      const y = layout.y(row);
      this.box(
        row.kind === "track" ? this.palette.page : this.palette.panel,
        0,
        y,
        this.scale.width,
        row.height,
      );
      for (const { x } of ticks) this.box(this.palette.grid, x, y, 1, row.height);
      this.box(this.palette.grid, 0, y + row.height - 1, this.scale.width, 1);
      const data = row.kind === "track" && windows.of(row);
      if (data) row.track.lanes ? this.slices(row, data) : this.counter(row, data);
    }
    if (layout.pinnedHeight)
      this.box(this.palette.faint, 0, RULER_HEIGHT + layout.pinnedHeight - 1, this.scale.width, 1);
    if (selected) this.selection(selected);
    this.box(this.palette.page, 0, 0, this.scale.width, RULER_HEIGHT);
    this.box(this.palette.line, 0, RULER_HEIGHT - 1, this.scale.width, 1);
    for (const { x, label } of ticks) {
      this.box(this.palette.line, x, 6, 1, RULER_HEIGHT - 6);
      this.pen.fillStyle = this.palette.faint;
      this.pen.fillText(label, x + 5, RULER_HEIGHT / 2);
    }
    this.range();
  }

  private box(colour: string, x: number, y: number, width: number, height: number): void {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  private scaleOf(rank: Rank): Scale {
    return this.scale.shifted(alignment(rank).shift);
  }

  private slices(row: TrackRow, { names, hues, lanes }: TrackData): void {
    const { pen, palette } = this;
    const scale = this.scaleOf(row.rank);
    const search = state.search.toLowerCase();
    const isGrey = names.map((name) =>
      search ? !name.toLowerCase().includes(search) : WAITING.test(name),
    );
    lanes.slice(0, lanesOf(row)).forEach((runs, lane) => {
      const y = this.layout.y(row) + TRACK_MARGIN + lane * LANE_HEIGHT;
      for (let at = 0; at < runs.length; at += RUN) {
        const left = Math.max(scale.x(runs[at]), -2);
        const right = Math.min(scale.x(runs[at] + runs[at + 1]), scale.width + 2);
        if (right < left) continue;
        const name = runs[at + 2];
        const isFaint = isGrey[name];
        const width = right - left;
        // What is narrower than a pixel is paler the less of it there is.
        pen.globalAlpha = width > 3 ? 1 : 0.55 + (0.45 * Math.min(width, 1) * runs[at + 4]) / 100;
        const colour = isFaint ? palette.idle : palette.slices[hues[name]];
        if (width > 3) this.box(colour, left, y, width - 0.7, SLICE_HEIGHT);
        else
          this.box(
            colour,
            Math.floor(left),
            y,
            Math.max(Math.ceil(right) - Math.floor(left), 1),
            SLICE_HEIGHT,
          );
        if (width < 36 || runs[at + 3] > 1) continue;
        pen.fillStyle = isFaint ? palette.faint : palette.label;
        pen.fillText(
          this.shortened(shownSliceName(row.rank, row.track, names[name]), width - 9),
          Math.max(left, 0) + 4,
          y + SLICE_HEIGHT / 2 + 0.5,
          width - 7,
        );
      }
    });
    pen.globalAlpha = 1;
  }

  private shortened(text: string, room: number): string {
    const { width } = this.pen.measureText(text);
    return width <= room
      ? text
      : `${text.slice(0, Math.max(Math.floor((text.length * room) / width) - 2, 1))}…`;
  }

  private counter(row: TrackRow, { lanes }: TrackData): void {
    const { least, most, unit } = row.track;
    const [bottom, top] = [Math.min(least, 0), Math.max(most, 0)];
    const rowTop = this.layout.y(row);
    const y = (value: number) =>
      rowTop + 3.5 + ((top - value) / (top - bottom || 1)) * (row.height - 6);
    drawSeries(
      this.pen,
      lanes[0],
      this.scaleOf(row.rank),
      top === bottom ? () => rowTop + row.height - 2.5 : y,
      this.palette.accent,
    );
    const label = t("max {}", quantity(most, unit));
    this.pen.globalAlpha = 0.8;
    this.box(this.palette.page, 2, rowTop + 5, this.pen.measureText(label).width + 6, 13);
    this.pen.globalAlpha = 1;
    this.pen.fillStyle = this.palette.faint;
    this.pen.fillText(label, 5, rowTop + 12);
  }

  private isCovered(row: Row, y: number): boolean {
    return !isPinned(row) && y < RULER_HEIGHT + this.layout.pinnedHeight;
  }

  private selection({ rank, details }: Selected): void {
    const { pen, layout } = this;
    const scale = this.scaleOf(rank);
    const far = (x: number) => clamp(x, -20 * scale.width, 21 * scale.width);
    const spot = (place: Place) => {
      const row = layout.rowOf(rank, place.track)!;
      return {
        row,
        x: far(scale.x(place.start)),
        right: far(scale.x(place.end)),
        y: layout.laneY(row, place.lane),
      };
    };
    pen.strokeStyle = pen.fillStyle = this.palette.text;
    pen.lineWidth = 1.2;
    for (const chain of details.chains) {
      const spots = [chain.op, chain.launch, chain.work].filter((each) => each !== null).map(spot);
      spots.slice(1).forEach((to, at) => {
        const from = spots[at];
        const bend = clamp(Math.abs(to.x - from.x) / 2, 24, 120);
        pen.beginPath();
        pen.moveTo(from.x, from.y);
        pen.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x - 6, to.y);
        pen.stroke();
        pen.fill(
          new Path2D(`M${to.x} ${to.y}l-8 -4v8z M${from.x - 2.5} ${from.y}a2.5 2.5 0 1 0 0 -0.01z`),
        );
      });
    }
    const { row, x, right, y } = spot(details.place);
    pen.lineWidth = 2;
    if (!this.isCovered(row, y))
      pen.strokeRect(x, y - LANE_HEIGHT / 2, Math.max(right - x, 1), SLICE_HEIGHT);
  }

  private range(): void {
    if (!state.range) return;
    const { pen, palette, scale } = this;
    const [left, right] = state.range.map((time) => clamp(scale.x(time), -2, scale.width + 2));
    if (right < 0 || left > scale.width) return;
    pen.globalAlpha = 0.12;
    this.box(palette.accent, left, 0, right - left, this.height);
    pen.globalAlpha = 1;
    for (const x of [left, right]) this.box(palette.accent, Math.round(x), 0, 1, this.height);
    const label = duration(state.range[1] - state.range[0]);
    const width = pen.measureText(label).width + 14;
    const x = clamp((left + right - width) / 2, 0, scale.width - width);
    this.box(palette.accent, x, 3, width, RULER_HEIGHT - 7);
    pen.fillStyle = palette.page;
    pen.fillText(label, x + 7, RULER_HEIGHT / 2);
  }
}
