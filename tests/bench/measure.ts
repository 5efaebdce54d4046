import { type Options, openRig, type Rig } from "../support/rig.ts";

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const ms = (value: number) =>
  `${value.toPrecision(3)} ms`.replace(/(\d\.\d\de\+\d)/, (text) => `${Number(text)}`);

export async function timed(action: () => unknown) {
  const started = performance.now();
  await action();
  return performance.now() - started;
}

/** Medians of alternating runs, so that drift in the machine falls on both sides. */
export async function pairs(count: number, baseline: () => Promise<number>, ours: () => Promise<number>) {
  const [first, second] = [[], []];
  for (let pair = 0; pair < count; pair++) {
    if (pair % 2) second.push(await ours());
    first.push(await baseline());
    if (pair % 2 === 0) second.push(await ours());
  }
  return [median(first), median(second)];
}

export function row(name: string, figures: string, target = "", met?: boolean) {
  if (met === false) process.exitCode = 1;
  console.log(`${name.padEnd(50)} ${figures}${target && `   [${target}: ${met ? "met" : "MISSED"}]`}`);
}

export async function withRig<T>(options: Options, use: (rig: Rig) => Promise<T>) {
  const rig = await openRig(options);
  try {
    return await use(rig);
  } finally {
    await rig.close();
  }
}

/** A figure from a run that failed would mean nothing. */
export async function succeeds(run: Promise<{ code: number | null; stderr: string }>) {
  const finished = await run;
  if (finished.code !== 0) throw new Error(`exit ${finished.code}: ${finished.stderr}`);
  return finished;
}
