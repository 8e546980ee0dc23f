// The strip above the timeline: the current rank's steps and load, and where the view lies.
import type { Span } from "../api";
import { drag, h } from "../dom";
import { colours, prepare, Scale } from "../paint";
import { alignment, currentRank } from "../ranks";
import { t } from "../words";
import { firstView, fit, setView, view } from "./navigate";

const STEP_HEIGHT = 15;

export class Overview {
  readonly canvas = h("canvas", {
    className: "overview",
    title: t("Drag to choose a range, or click a step"),
  });

  constructor() {
    this.canvas.onpointerdown = (event) => this.press(event);
  }

  private get scale(): Scale {
    return new Scale(firstView(), this.canvas.clientWidth);
  }

  private press(start: PointerEvent): void {
    const { scale } = this;
    const first = scale.time(start.offsetX);
    const [from, to] = view();
    const grabsView =
      from < first && first < to && to - from < 0.9 * (scale.span[1] - scale.span[0]);
    const move = (event: PointerEvent) => {
      const time = scale.time(event.offsetX);
      setView(
        grabsView
          ? [from + time - first, to + time - first]
          : [Math.min(first, time), Math.max(first, time)],
      );
    };
    drag(start, move, (hasMoved) => {
      if (hasMoved) return;
      const step =
        start.offsetY < STEP_HEIGHT &&
        this.steps().find(({ span }) => span[0] <= first && first <= span[1]);
      if (step) fit(step.span);
      else setView([first - (to - from) / 2, first + (to - from) / 2]);
    });
  }

  private steps(): { id: string; span: Span }[] {
    const { shift } = alignment(currentRank());
    return (
      currentRank().outline?.steps.map(({ id, start, end }) => ({
        id,
        span: [start + shift, end + shift],
      })) ?? []
    );
  }

  draw(): void {
    const pen = prepare(this.canvas);
    const { outline } = currentRank();
    if (!outline?.tracks.length) return;
    const { scale } = this;
    const palette = colours();
    const height = this.canvas.clientHeight;
    const [left, right] = outline.focus.map((time) =>
      scale.x(time + alignment(currentRank()).shift),
    );
    const area = (shares: number[], colour: string) => {
      pen.beginPath();
      pen.moveTo(left, height);
      shares.forEach((share, at) => {
        const y = height - (share / 100) * (height - STEP_HEIGHT - 2);
        for (const end of [at, at + 1])
          pen.lineTo(left + ((right - left) * end) / shares.length, y);
      });
      pen.lineTo(right, height);
      pen.fillStyle = colour;
      pen.fill();
    };
    area(
      outline.computing.map((share, at) => Math.min(share + outline.communication[at], 100)),
      palette.slices[1],
    );
    area(outline.computing, palette.slices[0]);

    let free = -Infinity;
    for (const { id, span } of this.steps()) {
      const x = Math.round(scale.x(span[0]));
      if (x < free) continue;
      const label = outline.steps.length > 16 ? id : t("Step {}", id);
      pen.fillStyle = palette.faint;
      pen.fillRect(x, 2, 1, STEP_HEIGHT - 2);
      pen.fillText(label, x + 4, STEP_HEIGHT / 2 + 1);
      free = x + pen.measureText(label).width + 14;
    }

    const [from, to] = view().map((time) => Math.max(0, Math.min(scale.x(time), scale.width)));
    pen.globalAlpha = 0.55;
    pen.fillStyle = palette.page;
    pen.fillRect(0, STEP_HEIGHT, from, height);
    pen.fillRect(to, STEP_HEIGHT, scale.width - to, height);
    pen.globalAlpha = 1;
    pen.strokeStyle = palette.accent;
    pen.lineWidth = 2;
    if (to - from < scale.width - 1) pen.strokeRect(from, 1, Math.max(to - from, 1), height - 2);
  }
}
