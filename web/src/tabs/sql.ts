import { button, h, nothing, Slot } from "../dom";
import { isNumber } from "../format";
import { currentRank } from "../ranks";
import { state, update } from "../state";
import { takeAway } from "../take_away";
import { counted, later, t } from "../words";
import { Tab, whenChanged } from "./tab";

const EXAMPLES = [
  [
    later("Time by type"),
    "SELECT type, count(*) AS runs, round(sum(duration_us), 3) AS total_us\nFROM kernels GROUP BY type ORDER BY total_us DESC",
  ],
  [later("Longest calls"), "SELECT * FROM calls ORDER BY duration_us DESC LIMIT 50"],
  [later("Steps"), "SELECT * FROM steps"],
  [
    later("Idle time by cause"),
    "SELECT cause, count(*) AS gaps, sum(duration_us) AS total_us, median(duration_us) AS median_us\nFROM gaps GROUP BY cause ORDER BY total_us DESC",
  ],
  [later("All tables"), "SELECT * FROM tables"],
];

export function sqlTab(): Tab {
  const results = new Slot(h("div", "scroll"));
  const editor = h("textarea", { spellcheck: false, rows: 4, ariaLabel: "SQL" });
  const summary = h("span", "summary grow");
  const query = () => state.sql || EXAMPLES[0][1];
  const show = () => {
    summary.textContent = "";
    void results.show(t("Running…"), async () => {
      const started = performance.now();
      const { columns, rows, hasMore } = await currentRank().ask("sql", {}, query());
      const took = `${Math.round(performance.now() - started)} ms`;
      const shown = counted(rows.length, "{} rows");
      summary.textContent = `${hasMore ? t("The first {}", shown) : shown}, ${took}`;
      if (!rows.length) return [nothing(t("The query gives no rows."))];
      const kinds = columns.map((_, at) =>
        rows.every((row) => isNumber(row[at] ?? "0")) ? "number" : "name",
      );
      const cell = (value: string | null, at: number) =>
        h(
          "td",
          { className: value === null ? `${kinds[at]} faint` : kinds[at], title: value ?? "" },
          value ?? "NULL",
        );
      const head = h("tr", {}, ...columns.map((name, at) => h("th", kinds[at], name)));
      const body = rows.map((row) => h("tr", {}, ...row.map(cell)));
      return [h("table", "grid", h("thead", {}, head), h("tbody", {}, ...body))];
    });
  };
  let runs = 0;
  const run = (sql: string) => {
    ++runs;
    update({ sql });
  };
  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run(editor.value);
  };
  const examples = EXAMPLES.map(([name, sql]) => button(t(name), () => run(sql)));
  const allRows = async () => {
    const { columns, rows, hasMore } = await currentRank().ask("sql", { all: true }, query());
    if (hasMore) throw new Error(t("That is too large to save from here; use `npuprof sql`."));
    return [columns, ...rows];
  };
  const bar = h(
    "div",
    "tools",
    button(t("Run"), () => run(editor.value), "primary", "Ctrl+Enter"),
    summary,
    takeAway("query", allRows),
    ...examples,
  );
  // Another rank runs the same query again, and leaves what is being typed alone.
  const fillEditor = whenChanged(
    () => [state.sql, runs],
    () => (editor.value = query()),
  );
  const rerun = whenChanged(() => [currentRank().version, state.sql, runs], show);
  const refresh = () => {
    fillEditor();
    rerun();
  };
  return {
    name: "SQL",
    element: h("div", "sql column", editor, bar, results.element),
    needsRank: true,
    refresh,
  };
}
