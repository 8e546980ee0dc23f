export interface Tab {
  /** In English. In lower case it is also the tab's name in the address. */
  name: string;
  element: HTMLElement;
  /** Then it is shown only while the current rank is open. */
  readonly needsRank: boolean;
  /** Then it names the damage of its inputs itself. */
  readonly showsDamage?: boolean;
  /** Called after every change while it is shown. */
  refresh(): void;
}

/** Gives a function that acts only when the key has changed. */
export function whenChanged(key: () => unknown, act: () => void): () => void {
  let last: string | undefined;
  return () => {
    if (last !== (last = JSON.stringify(key()))) act();
  };
}
