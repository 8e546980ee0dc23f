// Searches the names of the current rank's slices.
import type { Answers, Query } from "../api";
import { button, h, nothing, Slot } from "../dom";
import { clamp, count, duration } from "../format";
import { alignment, currentRank } from "../ranks";
import { state, update } from "../state";
import { t } from "../words";
import { goToPlace, view } from "./navigate";

export class Search {
  readonly field = h("input", {
    type: "search",
    placeholder: t("Search slices  ( / )"),
    ariaLabel: t("Search"),
    spellcheck: false,
  });
  private readonly list = new Slot(h("div", { className: "matches", hidden: true }));
  private readonly total = h("span", "faint text grow");
  private readonly steps = h(
    "div",
    "tools",
    this.total,
    button(t("Longest"), () => void this.goToLongest(), "link", "L"),
    button("‹", () => void this.step(true), "icon", t("Previous match")),
    button("›", () => void this.step(false), "icon", t("Next match")),
  );
  /** The overview's legend has this place while nothing is searched for. */
  private readonly legend = h(
    "div",
    "tools faint",
    h("span", "key", t("computing")),
    h("span", "key warm", t("communication")),
  );
  readonly element = h("div", "search", this.field, this.steps, this.legend, this.list.element);
  private listed = "";

  constructor() {
    const { field } = this;
    field.oninput = field.onfocus = (event: Event) => {
      this.list.element.hidden = !field.value;
      update({ search: field.value, isWholeName: state.isWholeName && event.type !== "input" });
    };
    field.onblur = () => (this.list.element.hidden = true);
    // A click in the list must not take the focus, which would hide it.
    this.list.element.onmousedown = (event) => event.preventDefault();
    field.onkeydown = (event) => this.press(event);
  }

  refresh(): void {
    const rank = currentRank();
    const query = { text: state.search, whole: state.isWholeName };
    if (this.listed === (this.listed = JSON.stringify([rank.version, query]))) return;
    if (this.field.value !== query.text) this.field.value = query.text;
    this.steps.hidden = !query.text;
    this.legend.hidden = !this.steps.hidden;
    const total = h("span");
    this.total.replaceChildren(total);
    if (!query.text || !rank.isOpen) return this.list.put();
    void this.list.show(t("Searching…"), async () => {
      const found = await rank.ask("names", query);
      total.append(found.count === 1 ? t("1 match") : t("{} matches", count(found.count)));
      if (!found.count) return [nothing(t("No slice has such a name."))];
      return found.names.map((each) => this.line(each));
    });
  }

  /** From the selected slice, or else from the left of the view. */
  step(back: boolean): Promise<void> {
    const rank = currentRank();
    const from: Query =
      state.slice?.input === rank.input
        ? { ...state.slice }
        : { time: view()[0] - alignment(rank).shift };
    return this.goTo({ back, ...from });
  }

  goToLongest(): Promise<void> {
    return this.goTo({ longest: true });
  }

  private async goTo(which: Query): Promise<void> {
    const rank = currentRank();
    if (!state.search || !rank.isOpen) return;
    this.element.ariaBusy = "true";
    try {
      const place = await rank.ask("next", {
        text: state.search,
        whole: state.isWholeName,
        ...which,
      });
      if (place) goToPlace(rank, place);
    } catch {
      this.total.replaceChildren(t("The search failed"));
    }
    this.element.ariaBusy = "false";
  }

  private line({ name, group, ...sums }: Answers["names"]["names"][0]): HTMLElement {
    const pick = () => {
      this.field.blur();
      update({ search: name, isWholeName: true });
      void this.step(false);
    };
    return h(
      "button",
      { className: "plain", title: name, tabIndex: -1, onclick: pick },
      h("span", "text grow", name),
      h(
        "span",
        "faint",
        `${group} · ${t("{} in {}, at most {}", count(sums.count), duration(sums.total), duration(sums.longest))}`,
      ),
    );
  }

  private press(event: KeyboardEvent): void {
    const lines = [...this.list.element.querySelectorAll("button")];
    const at = lines.findIndex((line) => line.ariaSelected === "true");
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      const next = lines[clamp(at + (event.key === "ArrowDown" ? 1 : -1), 0, lines.length - 1)];
      for (const line of lines) line.ariaSelected = `${line === next}`;
      next?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Escape") {
      this.field.blur();
      update({ search: "" });
    } else if (event.key === "Enter" && !event.isComposing) {
      // The keys that follow are for the timeline.
      this.field.blur();
      at < 0 ? void this.step(event.shiftKey) : lines[at].click();
    }
  }
}
