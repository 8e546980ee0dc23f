const TIME_UNITS: [number, string][] = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

const unitOf = (ns: number) => TIME_UNITS.find(([size]) => Math.abs(ns) >= size) ?? TIME_UNITS[3];

export const count = (value: number) => value.toLocaleString("en-US");

/** To four digits. */
export function duration(ns: number): string {
  const [size, unit] = unitOf(ns);
  return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

/** With as many decimals as tell it from a time `step` away. */
export function instant(ns: number, step = 1, largest = ns): string {
  const [size, unit] = unitOf(largest);
  const decimals = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));
  return `${(ns / size).toFixed(decimals)} ${unit}`;
}

/** Exact, as in the vendor's tables. */
export const microseconds = (ns: number) =>
  (ns / 1e3).toLocaleString("en-US", { minimumFractionDigits: 3, maximumFractionDigits: 3 });

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / 10));
  const scaled = Number((value / 1024 ** power).toFixed(power < 3 ? 1 : 2));
  return `${scaled} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const quantity = (value: number, unit: string) =>
  `${value.toLocaleString("en-US", { maximumSignificantDigits: 5 })} ${unit}`.trim();

/** The vendor puts lists of shapes in quotes. */
export const tensors = (list: string) => list.replace(/^"|"$/g, "").replaceAll(";", "; ");

export const clamp = (value: number, least: number, most: number) =>
  Math.max(least, Math.min(value, most));

export const isNumber = (text: string) => /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/.test(text);
