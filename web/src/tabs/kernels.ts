import { currentRank } from "../ranks";
import { SumTable } from "../sums";
import { later } from "../words";
import type { Tab } from "./tab";

export function kernelsTab(): Tab {
  const table = new SumTable();
  const refresh = () => table.show(currentRank(), {});
  return { name: later("Kernels"), element: table.element, needsRank: true, refresh };
}
