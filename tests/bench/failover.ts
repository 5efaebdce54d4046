// From the primary's first refusal to the next useful request, as the provider sees it.
import { readFileSync } from "node:fs";
import { classify } from "../../extensions/fallback/errors/failure.ts";
import { FALLBACK_DEFAULTS } from "../../shared/policy/defaults.ts";
import { chaos } from "../support/chaos.ts";
import { A, B, HOSTS, OVERLOADED, THROTTLED } from "../support/rig.ts";
import { APIS } from "../support/wires/index.ts";
import { median, ms, row, succeeds, withRig } from "./measure.ts";
import { OMP_RETRY, tuned } from "./opponent/tuned.ts";

const COOLDOWNS = "home/.local/state/evenkeel/cooldowns";
const RUNS = 5;

/** Each gives the host's arguments and variables. */
const SET_UPS = {
  evenkeel: () => ({ load: ["suite"] }),
  tuned(rig, host) {
    const { settings, args, env } = tuned(host, [A, B], 100, OMP_RETRY.hopsAtOnce);
    rig.configure(host, settings);
    return { load: [], model: null, args, env };
  },
  // omp needs a chain to leave a model at all. Pi never does, so its first retry is answered.
  defaults(rig, host, failure) {
    if (host === "omp") rig.configure(host, { retry: { fallbackChains: { [A]: [B] } } });
    else rig.script(A, [failure, { text: "ok" }]);
    return { load: [] };
  },
};

function gap([host, api, failure], setUp) {
  return withRig({ models: [{ name: A, api }] }, async (rig) => {
    rig.script(A, failure);
    await succeeds(rig.print(host, setUp(rig, host, failure)));
    return { ms: rig.requests.at(-1).at - rig.requests[0].at, requests: rig.requests.length - 1 };
  });
}

const summary = (runs) => ({
  ms: median(runs.map((run) => run.ms)),
  requests: Math.max(...runs.map((run) => run.requests)),
});

export async function failover() {
  const cases = HOSTS.flatMap((host) => [[host, APIS[0], THROTTLED], ...APIS.map((api) => [host, api, OVERLOADED])]);
  // These mostly sleep, so they may overlap.
  const byDefault = await Promise.all(cases.map((one) => gap(one, SET_UPS.defaults)));
  for (const [index, one] of cases.entries()) {
    const [ourRuns, tunedRuns] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      ourRuns.push(await gap(one, SET_UPS.evenkeel));
      // Once is enough for a gap that is all sleep.
      if (!(tunedRuns[0]?.ms > 10_000)) tunedRuns.push(await gap(one, SET_UPS.tuned));
    }
    const [ours, theirs] = [summary(ourRuns), summary(tunedRuns)];
    const shown = (side) => `${ms(side.ms)}, ${side.requests} refused`;
    const [host, api, { status }] = one;
    row(
      `failover, ${host}, ${status} over ${api}`,
      `${(theirs.ms / ours.ms).toFixed(1)}× sooner than tuned: ${shown(ours)}; tuned ${shown(theirs)}; defaults ${shown(byDefault[index])}`,
      "no later than tuned",
      ours.ms <= theirs.ms && ours.requests === 1,
    );
  }
}

/** Rows are `{id, status, headers, body, fail_over, kind, wait_s, now?}`. Status 200 is an error inside a stream. */
export async function decisions(corpus: string) {
  const rows = readFileSync(corpus, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const tally = (name: string, wrong: string[], judged = false) => {
    const figures = `${rows.length - wrong.length} of ${rows.length}${wrong.length > 0 ? ` (not: ${wrong.join(", ")})` : ""}`;
    row(name, figures, judged ? "99%" : "", judged ? wrong.length <= rows.length * 0.01 : undefined);
  };
  for (const host of HOSTS) {
    const [wrong, queue] = [[], [...rows]];
    const serve = ({ id, status, headers, body, fail_over, kind }) =>
      withRig({}, async (rig) => {
        // A host's own retries on the same model decide nothing, and only take time.
        rig.configure(host, { retry: { enabled: false } });
        // In a stream, even a bare message comes in a frame of JSON.
        const isBare = status === 200 && typeof body === "string";
        rig.script(A, { status, headers, body: isBare ? { error: { message: body } } : body });
        await rig.print(host);
        // A bad request gets a second opinion, and so does an overflow with nothing to compact. Neither is shared.
        const isRight =
          kind === "bad_request" || kind === "context_overflow"
            ? rig.asked().includes(B) && !rig.exists(COOLDOWNS)
            : rig.asked().includes(B) === fail_over;
        if (!isRight || rig.asked().filter((model) => model === A).length > 2) wrong.push(id);
      });
    await Promise.all(
      [1, 2].map(async () => {
        for (let next = queue.shift(); next; next = queue.shift()) await serve(next);
      }),
    );
    tally(`decisions, end to end on ${host}`, wrong, true);
  }
  const read = rows.map((entry) => {
    const now = Date.parse(entry.now ?? "2027-01-01");
    const text = typeof entry.body === "string" ? entry.body : JSON.stringify(entry.body);
    const { kind, resetAt } = classify({ ...entry, text, body: text }, FALLBACK_DEFAULTS, now);
    return {
      ...entry,
      sameKind: kind === entry.kind,
      sameWait: Math.abs((resetAt ? (resetAt - now) / 1000 : 0) - (entry.wait_s ?? 0)) < 1,
    };
  });
  tally(
    "  the same kind as the label",
    read.flatMap(({ id, sameKind }) => (sameKind ? [] : id)),
  );
  tally(
    "  the same wait as the label",
    read.flatMap(({ id, sameWait }) => (sameWait ? [] : id)),
  );
}

export async function longChaos() {
  for (const host of HOSTS) {
    const problems = (
      await Promise.all(Array.from({ length: 6 }, (_, seed) => chaos(host, seed, 50).catch(String)))
    ).flat();
    row(`chaos, 300 rounds on ${host}`, problems.join("\n") || "no fault", "none", problems.length === 0);
  }
}
