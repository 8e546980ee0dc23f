// The names of the layer that the server adds, in the reader's language. The vendor's layers, tracks
// and slices keep the names that they have in its tools.
import { Rank } from "../ranks";
import { later, t } from "../words";

const OWN_LAYER = later("Steps");
const OWN_NAMES = [OWN_LAYER, later("Inferred"), later("Marked"), later("Phases"), later("Layers")];

/** For a layer or a track. */
export const shownName = (name: string) => (OWN_NAMES.includes(name) ? t(name) : name);

/** For a slice on that track of the rank, or for one of its arguments. */
export function shownSliceName(rank: Rank, track: { group: number }, name: string): string {
  if (rank.outline!.groups[track.group].name !== OWN_LAYER) return name;
  const [, kind, number] = /^(Step|Layer) (.*)/.exec(name) ?? [];
  if (!kind) return t(name);
  return kind === "Step" ? t("Step {}", number) : t("Layer {}", number);
}
