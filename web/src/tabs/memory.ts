import { addUpStarts, Answers, NamedBytes, Span } from "../api";
import { button, drag, fill, h, nothing, Slot } from "../dom";
import { bytes, instant } from "../format";
import { colours, drawSeries, prepare, runAt, Scale } from "../paint";
import { currentRank } from "../ranks";
import { jumpToTime } from "../timeline/navigate";
import { takeAway } from "../take_away";
import { tooltip } from "../tooltip";
import { later, t } from "../words";
import { Tab, whenChanged } from "./tab";

type Memory = Answers["memory"];

const SERIES_COLOURS = ["accent", "warm", "green"] as const;
const AXIS_HEIGHT = 22;
const AXIS_WIDTH = 64;

function holders(title: string, rows: NamedBytes[]): HTMLElement | false {
  const line = (row: NamedBytes) =>
    h("tr", {}, h("td", "name", row.name), h("td", "number", bytes(row.bytes)));
  const head = h("thead", {}, h("tr", {}, h("th", {}, title), h("th", "number", t("Size"))));
  const table = h("table", "grid", head, h("tbody", {}, ...rows.map(line)));
  const whole = () => [[title, `${t("Size")} (B)`], ...rows.map((row) => [row.name, row.bytes])];
  return rows.length > 0 && h("div", {}, table, takeAway(title, whole));
}

/** The names of series that the user has switched off. */
const hidden = new Set<string>();

function draw(canvas: HTMLCanvasElement, memory: Memory, scale: Scale, chosen: Span | null): void {
  const pen = prepare(canvas);
  const palette = colours();
  const bottom = canvas.clientHeight - AXIS_HEIGHT;
  const most = Math.max(1, ...memory.series.map((each) => (hidden.has(each.name) ? 0 : each.most)));
  const step = 2 ** Math.ceil(Math.log2(most / 6));
  const y = (value: number) => bottom - (value / (most * 1.08)) * bottom;
  pen.fillStyle = palette.grid;
  for (let value = 0; y(value) > 12; value += step)
    pen.fillRect(0, Math.round(y(value)), scale.width, 1);
  for (const { x } of scale.ticks()) pen.fillRect(x, 0, 1, bottom + 6);
  for (const [at, { name, runs }] of [...memory.series.entries()].reverse()) {
    if (!hidden.has(name)) drawSeries(pen, runs, scale, y, palette[SERIES_COLOURS[at]], 0.07);
  }
  pen.fillStyle = palette.faint;
  for (const { x, label } of scale.ticks())
    if (x >= AXIS_WIDTH) pen.fillText(label, x + 4, bottom + 12);
  pen.clearRect(0, 0, AXIS_WIDTH, canvas.clientHeight);
  pen.textAlign = "right";
  for (let value = 0; y(value) > 12; value += step)
    pen.fillText(bytes(value), AXIS_WIDTH - 8, y(value));
  pen.textAlign = "left";
  pen.fillStyle = palette.text;
  if (memory.peak) {
    pen.beginPath();
    pen.arc(scale.x(memory.peak.time), y(memory.peak.bytes), 3.5, 0, 2 * Math.PI);
    pen.fill();
  }
  if (!chosen) return;
  pen.globalAlpha = 0.12;
  pen.fillRect(scale.x(chosen[0]), 0, scale.x(chosen[1]) - scale.x(chosen[0]), bottom);
  pen.globalAlpha = 1;
}

export function memoryTab(): Tab {
  const slot = new Slot(h("div", "memory scroll"));
  let zoom: Span | null = null;
  let redraw = () => {};

  const chart = (memory: Memory, span: Span) => {
    const canvas = h("canvas");
    const scale = () => {
      const plot = new Scale(span, canvas.clientWidth - AXIS_WIDTH);
      return new Scale([plot.time(-AXIS_WIDTH), span[1]], canvas.clientWidth);
    };
    const timeOf = (event: MouseEvent) => scale().time(event.offsetX);
    redraw = () => draw(canvas, memory, scale(), null);
    new ResizeObserver(redraw).observe(canvas);
    canvas.onpointerleave = tooltip;
    canvas.onpointermove = (event) => {
      const values = memory.series.flatMap(({ name, runs }) => {
        const at = runAt(runs, 4, timeOf(event));
        return at < 0 ? [] : [`${name}: ${bytes(runs[at + 3])}`];
      });
      tooltip(event, [instant(timeOf(event), scale().nsPerPixel), ...values]);
    };
    canvas.onpointerdown = (start) => {
      const first = timeOf(start);
      let chosen: Span = [first, first];
      const move = (event: PointerEvent) => {
        chosen = [Math.min(first, timeOf(event)), Math.max(first, timeOf(event))];
        draw(canvas, memory, scale(), chosen);
      };
      drag(start, move, () => {
        tooltip(start);
        if (chosen[1] - chosen[0] > 100) show(chosen);
      });
    };
    return canvas;
  };

  const show = (chosen: Span | null) => {
    zoom = chosen;
    const rank = currentRank();
    const span = zoom ?? rank.outline!.focus;
    void slot.show(t("Reading memory…"), async () => {
      const memory = await rank.ask("memory", { from: span[0], to: span[1], pixels: innerWidth });
      if (!memory.series.length) {
        return [
          nothing(
            t(
              "No memory was recorded. Profile with profile_memory=True, or msprof --sys-hardware-mem=on.",
            ),
          ),
        ];
      }
      const bar = h("div", "tools");
      const { peak } = memory;
      const keys = memory.series.map(({ name, runs, most }, at) => {
        addUpStarts(runs, 4);
        const onchange = () => {
          if (!hidden.delete(name)) hidden.add(name);
          redraw();
        };
        const box = h("input", { type: "checkbox", checked: !hidden.has(name), onchange });
        box.style.accentColor = `var(--v-${SERIES_COLOURS[at]})`;
        return h("label", {}, box, t("{}, up to {}", name, bytes(most)));
      });
      const around = (span[1] - span[0]) / 400;
      fill(
        bar,
        ...keys,
        h("span", "grow"),
        zoom ? button(t("Zoom out"), () => show(null)) : h("span", "faint", t("Drag to zoom")),
        zoom && button(t("Show on the timeline"), () => jumpToTime(rank, span)),
        peak &&
          button(t("Show the peak on the timeline"), () =>
            jumpToTime(rank, [peak.time - around, peak.time + around]),
          ),
      );
      const tables = [
        holders(t("Held by operators at the peak"), memory.holders),
        holders(t("Held by CANN's modules"), memory.modules),
      ];
      return [bar, chart(memory, span), h("div", "side-by-side", ...tables)];
    });
  };

  const reload = whenChanged(
    () => currentRank().version,
    () => show(null),
  );
  const refresh = () => {
    reload();
    redraw();
  };
  return { name: later("Memory"), element: slot.element, needsRank: true, refresh };
}
