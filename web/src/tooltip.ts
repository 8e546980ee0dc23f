import { fill, h } from "./dom";

const element = h("div", { className: "tooltip", hidden: true });

/** The first line is the title. Without lines it is hidden. */
export function tooltip(event: MouseEvent, lines: string[] = []): void {
  element.hidden = lines.length === 0;
  if (element.hidden) return;
  if (!element.isConnected) document.body.append(element);
  fill(element, ...lines.map((line) => h("div", {}, line)));
  const left = Math.min(event.clientX + 14, innerWidth - element.offsetWidth - 6);
  const below = event.clientY + 18;
  const top =
    below + element.offsetHeight < innerHeight ? below : below - element.offsetHeight - 26;
  element.style.translate = `${left}px ${top}px`;
}

export function hideTooltip(): void {
  element.hidden = true;
}
