// The same nights with evenkeel, with tuned hosts and with the hosts' defaults. One side plays at a time.
import { row, withRig } from "../measure.ts";
import { judge, type Score, sum } from "./judge.ts";
import { FULL, planNight } from "./plan.ts";
import { NIGHT_RIG, playNight } from "./play.ts";
import { SIDES, type SideName } from "./sides.ts";

const SEEDS = [1, 2, 3];

type Target = [words: string, isMet: (ours: number, tuned: number) => boolean];

const NONE: Target = ["none", (ours) => ours === 0];
const HALF: Target = ["half", (ours, tuned) => ours <= tuned / 2];

export const MEASURES: [keyof Score, string, Target?][] = [
  ["doable", "tasks that can be done"],
  ["done", "tasks truly done", ["as many", (ours, tuned) => ours >= tuned]],
  ["untold", "failures that nobody was told of", NONE],
  ["falseAlerts", "false alerts", NONE],
  ["repeated", "steps repeated", NONE],
  ["outsideClass", "requests outside the class", NONE],
  ["refused", "requests refused", ["a third", (ours, tuned) => ours <= tuned / 3]],
  ["secondsLost", "seconds lost", HALF],
  ["secondsLostOnOmp", "  on omp"],
  ["secondsLostOnPi", "  on Pi"],
  ["usd", "dollars paid", HALF],
];

export const rounded = (figure: number) => Number(figure.toFixed(1));

export async function night() {
  const scores: Record<SideName, Score[]> = { evenkeel: [], tuned: [], defaults: [] };
  const sides = Object.keys(SIDES) as SideName[];
  for (const seed of SEEDS) {
    const plan = await planNight(FULL, seed);
    // The defaults are only shown, and their night always lasts until dawn, so they play once.
    for (const side of sides.filter((one) => one !== "defaults" || seed === SEEDS[0])) {
      const score = judge(plan, await withRig(NIGHT_RIG, (rig) => playNight(rig, plan, side)));
      scores[side].push(score);
      console.log(`seed ${seed}, ${side}: ${MEASURES.map(([key]) => `${key} ${rounded(score[key])}`).join(", ")}`);
    }
  }
  for (const [key, name, [words, isMet] = []] of MEASURES) {
    const meanOf = (side: SideName) => sum(scores[side].map((score) => score[key])) / scores[side].length;
    const figures = sides.map((side) => `${side} ${rounded(meanOf(side))}`).join("; ");
    row(name, figures, words, isMet?.(meanOf("evenkeel"), meanOf("tuned")));
  }
}
