// The page's words in the reader's language. The English text is the key into po/zh.po, and
// `scripts/messages` collects the keys from the calls of `t`, `counted` and `later`.

const wanted = new URLSearchParams(location.search).get("lang") ?? navigator.language;
export const language = wanted.startsWith("zh") ? "zh" : "en";

let translations = new Map<string, string>();

export function learn(words: [english: string, translated: string][]): void {
  translations = new Map(words);
}

/** Fills each `{}` with the next value, and `{0}` with the first. */
export function t(english: string, ...values: (string | number)[]): string {
  let next = 0;
  const text = translations.get(english) ?? english;
  return text.replace(/\{(\d*)\}/g, (_, place) => `${values[place ? +place : next++]}`);
}

/** Marks text in a constant, which is given to `t` once the words have arrived. */
export const later = (english: string) => english;

/** `english` is a plural such as "{} rows". For a count of 1 it loses its last letter. */
export function counted(value: number, english: string): string {
  const text = t(english, value.toLocaleString("en-US"));
  return value === 1 && !translations.has(english) ? text.slice(0, -1) : text;
}
