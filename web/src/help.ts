import { button, h } from "./dom";
import { later, t } from "./words";

const KEYS: [keys: string[], effect: string][] = [
  [["W", "S", "Wheel"], later("Zoom in and out")],
  [["A", "D", "Shift+Wheel", "Drag"], later("Pan")],
  [["↑", "↓"], later("Scroll, or use the wheel over the tracks' names")],
  [["Click"], later("Select a slice")],
  [["Shift+Drag"], later("Sum the kernels of a range, or drag on the ruler")],
  [["F", "Double-click"], later("Zoom to the selection")],
  [["M"], later("Sum the selected slice's kernels")],
  [["0"], later("Show everything")],
  [["[", "]"], later("Follow the arrow back or forward")],
  [["/"], later("Search")],
  [["Enter", "N"], later("The next match; with Shift, the one before")],
  [["L"], later("The longest match")],
  [["Esc"], later("Clear the selection, then the search")],
  [["T"], later("Switch between light and dark")],
  [["?"], later("This help")],
];

export function helpDialog(): HTMLDialogElement {
  const rows = KEYS.map(([keys, effect]) =>
    h("tr", {}, h("td", {}, ...keys.map((key) => h("kbd", {}, key))), h("td", {}, t(effect))),
  );
  const close = button("×", () => dialog.close(), "icon", t("Close"));
  const dialog: HTMLDialogElement = h(
    "dialog",
    { className: "help", onclick: (event) => event.target === dialog && dialog.close() },
    h("div", "tools", h("h2", "grow", t("Keys and mouse")), close),
    h("table", {}, ...rows),
    h("p", {}, t("The address holds the view: copy it to share what you see.")),
  );
  return dialog;
}
