// Fetches what is on the screen. Each rank has one request under way at most, and until its answer
// comes the last one is drawn at the new scale.
import { addUpStarts } from "../api";
import { messageOf } from "../dom";
import { clamp } from "../format";
import { hueOf, Scale } from "../paint";
import { alignment, Rank } from "../ranks";
import { LANE_HEIGHT, lanesOf, Layout, TrackRow } from "./rows";

/** A run of slices is five numbers: start, length, name, count, and the percentage covered. */
export const RUN = 5;

export interface TrackData {
  names: string[];
  hues: number[];
  /** By lane, where it was fetched. A counter has its readings as lane 0. */
  lanes: number[][];
}

interface Held {
  version: string;
  tracks: Map<number, TrackData>;
  asked: string;
  isBusy: boolean;
}

// Beyond the screen, so that a pan or a scroll finds something drawn.
const MARGIN_SHARE = 0.15;
const MARGIN_PIXELS = 80;
const RETRY_MS = 1000;

export class Windows {
  error = "";
  private readonly held = new Map<Rank, Held>();

  constructor(private readonly changed: () => void) {}

  get isBusy(): boolean {
    return [...this.held.values()].some((each) => each.isBusy);
  }

  of(row: TrackRow): TrackData | undefined {
    return this.held.get(row.rank)?.tracks.get(row.number);
  }

  want(layout: Layout, scale: Scale, height: number): void {
    const rows = layout.visible(height + MARGIN_PIXELS).filter((row) => row.kind === "track");
    for (const rank of new Set(rows.map((row) => row.rank))) {
      let held = this.held.get(rank);
      if (held?.version !== rank.version) {
        this.held.set(
          rank,
          (held = { version: rank.version, tracks: new Map(), asked: "", isBusy: false }),
        );
      }
      const wanted = rows
        .filter((row) => row.rank === rank)
        .map((row) => {
          const laneAt = (y: number) => Math.floor((y - layout.y(row)) / LANE_HEIGHT);
          const last = Math.max(lanesOf(row) - 1, 0);
          return [
            row.number,
            clamp(laneAt(-MARGIN_PIXELS), 0, last),
            clamp(laneAt(height + MARGIN_PIXELS), 0, last) + 1,
          ];
        });
      if (!held.isBusy) void this.fetch(rank, held, wanted, scale.shifted(alignment(rank).shift));
    }
  }

  private async fetch(rank: Rank, held: Held, wanted: number[][], scale: Scale): Promise<void> {
    const margin = scale.width * MARGIN_SHARE;
    const query = {
      from: scale.time(-margin),
      to: scale.time(scale.width + margin),
      pixels: clamp(scale.width + 2 * margin, 1, 8192),
      tracks: wanted.map((each) => each.join(":")).join(),
    };
    if (held.asked === (held.asked = JSON.stringify(query))) return;
    held.isBusy = true;
    try {
      const { names, tracks } = await rank.ask("window", query);
      const hues = names.map(hueOf);
      wanted.forEach(([track, first], at) => {
        const lanes =
          rank.outline!.tracks[track].lanes === 0
            ? [addUpStarts(tracks[at] as number[], 4)]
            : (tracks[at] as number[][]).map((runs) => addUpStarts(runs, RUN));
        held.tracks.set(track, {
          names,
          hues,
          lanes: [...Array<number[]>(first).fill([]), ...lanes],
        });
      });
      this.error = "";
    } catch (error) {
      if (rank.isOpen) this.error = messageOf(error);
      setTimeout(() => {
        held.asked = "";
        this.changed();
      }, RETRY_MS);
    }
    held.isBusy = false;
    this.changed();
  }
}
