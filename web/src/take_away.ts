// The buttons that copy a table, or save it as CSV.
import { button, h, messageOf } from "./dom";
import { isNumber } from "./format";
import { t } from "./words";

export type Rows = (string | number | null)[][];

function field(value: Rows[0][0], separator: string): string {
  const text = `${value ?? ""}`;
  // A spreadsheet would run a name that starts like a formula.
  const safe = /^[=+\-@\t\r]/.test(text) && !isNumber(text) ? `'${text}` : text;
  return safe.includes(separator) || /["\r\n]/.test(safe)
    ? `"${safe.replaceAll('"', '""')}"`
    : safe;
}

const asText = (rows: Rows, separator: string) =>
  rows.map((row) => `${row.map((each) => field(each, separator)).join(separator)}\r\n`).join("");

function save(name: string, rows: Rows): void {
  // Excel needs the byte order mark to read Chinese names.
  const href = URL.createObjectURL(new Blob(["\ufeff", asText(rows, ",")], { type: "text/csv" }));
  h("a", { href, download: `${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `whole` gives the headings and every row, also those that are not on the page. */
export function takeAway(name: string, whole: () => Rows | Promise<Rows>): HTMLElement {
  const outcome = h("span", { className: "faint", role: "status" });
  const attempt = (done: string, act: (rows: Rows) => unknown) => async () => {
    try {
      await act(await whole());
      outcome.textContent = done;
      setTimeout(() => (outcome.textContent = ""), 2000);
    } catch (error) {
      outcome.textContent = messageOf(error);
    }
  };
  const copy = attempt(t("Copied"), (rows) => navigator.clipboard.writeText(asText(rows, "\t")));
  return h(
    "span",
    "take-away",
    outcome,
    button(t("Copy"), copy, "link"),
    button(
      t("Save CSV"),
      attempt("", (rows) => save(name, rows)),
      "link",
    ),
  );
}

/** Where a cell is rounded, its `data-value` is exact, in the unit that its heading names. */
export function rowsOf(table: HTMLTableElement): Rows {
  const value = (cell: HTMLTableCellElement) => {
    const text = cell.dataset.value ?? cell.firstChild?.textContent ?? "";
    return cell.dataset.unit ? `${text} (${cell.dataset.unit})` : text;
  };
  return [...table.rows].map((row) =>
    [...row.cells].filter((cell) => !cell.matches(".bar")).map(value),
  );
}
