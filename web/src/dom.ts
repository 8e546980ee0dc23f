import { t } from "./words";

type Child = Node | string | false | null | undefined;
type Properties<Element> = Partial<Omit<Element, "style">>;

/** Makes an element. Strings become text, never markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties<HTMLElementTagNameMap[Tag]> | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  if (children.length) fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function button(text: string, onclick: () => void, className = "", title = "") {
  const element = h("button", { type: "button", className, title, onclick }, text);
  if (title && text.length <= 1) element.ariaLabel = title;
  return element;
}

export function select(
  label: string,
  choices: [value: string, text: string][],
  value: string,
  choose: (value: string) => void,
) {
  const options = choices.map(([each, text]) => h("option", { value: each }, text));
  const element = h("select", { ariaLabel: label }, ...options);
  element.value = value;
  element.onchange = () => {
    element.blur();
    choose(element.value);
  };
  return element;
}

export const waiting = (text: string) => h("div", "message", h("span", "spinner"), text);
export const nothing = (text: string) => h("div", "message", text);
export const failure = (error: unknown) =>
  h("div", { className: "message error", role: "alert" }, messageOf(error));
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

/** A place for an answer. It shows the wait, any error with a way to try again, and only the latest answer. */
export class Slot {
  private turn = 0;
  constructor(readonly element: HTMLElement) {}

  async show(wait: string, make: () => Promise<Child[]>): Promise<void> {
    const turn = ++this.turn;
    const put = (children: Child[]) => turn === this.turn && fill(this.element, ...children);
    const timer = setTimeout(() => put([waiting(wait)]), 150);
    this.element.ariaBusy = "true";
    const again = button(t("Try again"), () => void this.show(wait, make));
    const children = await make().catch((error) => [h("div", "notice", failure(error), again)]);
    clearTimeout(timer);
    put(children);
    if (turn === this.turn) this.element.ariaBusy = "false";
  }

  put(...children: Child[]): void {
    ++this.turn;
    this.element.ariaBusy = "false";
    fill(this.element, ...children);
  }
}

/** Makes an element that is no button act like one, for the mouse and the keyboard. */
export function makeJump<Target extends HTMLElement>(
  element: Target,
  title: string,
  act: () => void,
) {
  const onkeydown = (event: KeyboardEvent) => {
    if (event.key !== "Enter") return;
    event.stopPropagation();
    act();
  };
  element.classList.add("jump");
  return Object.assign(element, { onclick: act, onkeydown, tabIndex: 0, title });
}

/** Follows the pointer from a press until its release. */
export function drag(
  start: PointerEvent,
  move: (event: PointerEvent) => void,
  end: (hasMoved: boolean) => void = () => {},
): void {
  const target = start.currentTarget as HTMLElement;
  let hasMoved = false;
  target.setPointerCapture(start.pointerId);
  const stop = new AbortController();
  const follow = (event: PointerEvent) => {
    hasMoved ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 3;
    if (hasMoved) move(event);
  };
  const finish = () => {
    stop.abort();
    end(hasMoved);
  };
  target.addEventListener("pointermove", follow, stop);
  target.addEventListener("pointerup", finish, stop);
  target.addEventListener("pointercancel", finish, stop);
}

export const isTyping = (event: KeyboardEvent) =>
  event.target instanceof Element && event.target.matches("input, textarea, select");
