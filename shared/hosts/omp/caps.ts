// The caps with which omp ends a headless run.
import type { Failure } from "../../task/state.ts";
import { optionValues } from "../launch-line.ts";
import type { Profile } from "../types.ts";

const BY_EXIT_CODE: Record<number, Failure> = {
  3: { is: "failed", kind: "cost_cap", error: "it reached omp's cost cap (--max-cost or session.maxCost)" },
  4: { is: "failed", kind: "output_schema", error: "it gave no result that matches --output-schema" },
};
const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600 };

function secondsIn(duration: string): number {
  return Number.parseFloat(duration) * (UNIT_SECONDS[duration.trim().slice(-1).toLowerCase()] ?? 1);
}

export const capMet: NonNullable<Profile["capMet"]> = ({ code, args, seconds, wasAnswered }) => {
  // No code tells of the time cap: omp exits 0 if it falls inside a tool call, and 1 elsewhere.
  const maxTime = optionValues("--max-time", args).at(-1);
  const isOutOfTime = maxTime !== undefined && seconds >= secondsIn(maxTime) && !(wasAnswered && code === 0);
  const timeCap: Failure = {
    is: "failed",
    kind: "time_cap",
    error: `it reached omp's time cap (--max-time ${maxTime})`,
  };
  return BY_EXIT_CODE[code] ?? (isOutOfTime ? timeCap : undefined);
};
