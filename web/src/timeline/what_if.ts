// Above the tracks: the changes that can be ticked, and the predicted step under the recorded one.
import type { Answers, Span } from "../api";
import { button, h, Slot } from "../dom";
import { colours, prepare, Scale } from "../paint";
import { alignment, currentRank } from "../ranks";
import { state, update } from "../state";
import { t } from "../words";
import { fit, onAxis } from "./navigate";

const PLAYED = 5;
const LANE_HEIGHT = 10;
const ROW_HEIGHT = 24;

export class WhatIf {
  readonly opener = button(t("What if…"), () => this.toggle(), "what-if-opener");
  private readonly canvas = h("canvas", { role: "img", ariaLabel: t("Predicted step") });
  private readonly choices = new Slot(h("div", "choices"));
  private readonly names = h(
    "div",
    "names",
    h("div", {}, t("Recorded")),
    h("div", {}, t("Predicted")),
  );
  readonly element = h(
    "div",
    { className: "what-if", hidden: true },
    this.choices.element,
    h("div", "steps", this.names, this.canvas),
  );
  private answer: Answers["whatif"] | null = null;
  private shown = "";
  private wantsZoom = false;

  constructor(private readonly changed: () => void) {}

  refresh(): void {
    const rank = currentRank();
    const { changes } = state;
    this.element.hidden = !changes || !rank.isOpen;
    this.opener.ariaPressed = `${changes !== null}`;
    const key = JSON.stringify([rank.version, changes]);
    if (this.shown === (this.shown = key) || !changes || !rank.isOpen) return;
    this.answer = null;
    void this.choices.show(t("Replaying…"), async () => {
      const answer = await rank.ask("whatif", { fix: changes.join() });
      if (this.shown === key) this.accept(answer);
      const verdict = h("div", { innerHTML: answer.html }).querySelector(".verdict")?.textContent;
      const boxes = answer.offers.map((offer) => this.box(offer, changes));
      return [
        h("div", {}, ...boxes),
        h("strong", {}, verdict),
        !boxes.length && t("There is no change to try on this recording."),
      ];
    });
  }

  draw(scale: Scale): void {
    if (this.element.hidden) return;
    this.canvas.style.width = `${scale.width}px`;
    const pen = prepare(this.canvas);
    if (!this.answer) return;
    const { played, start } = this.answer;
    const own = scale.shifted(alignment(currentRank()).shift + start);
    const { slices } = colours();
    for (let at = 0; at < played.length; at += PLAYED) {
      const kind = played[at + 4];
      if (kind > 1) continue;
      pen.fillStyle = slices[kind];
      for (const row of [0, 1]) {
        const [from, to] = [own.x(played[at + 2 * row]), own.x(played[at + 2 * row + 1])];
        if (to < 0 || from > scale.width) continue;
        pen.fillRect(
          Math.max(from, 0),
          row * ROW_HEIGHT + 2 + kind * LANE_HEIGHT,
          Math.min(to, scale.width) - Math.max(from, 0),
          LANE_HEIGHT,
        );
      }
    }
  }

  private toggle(): void {
    this.wantsZoom = true;
    update({ changes: state.changes ? null : [] });
  }

  private accept(answer: Answers["whatif"]): void {
    this.answer = answer;
    const { played, start } = answer;
    const step: Span = [start, start + (played.at(1 - PLAYED) ?? 0)];
    if (this.wantsZoom) fit(onAxis(currentRank(), step));
    this.wantsZoom = false;
    this.changed();
  }

  private box({ key, action }: Answers["whatif"]["offers"][0], changes: string[]): HTMLElement {
    const checked = changes.includes(key);
    const onchange = () =>
      update({ changes: checked ? changes.filter((each) => each !== key) : [...changes, key] });
    return h("label", {}, h("input", { type: "checkbox", checked, onchange }), action);
  }
}
