// From the primary's first refusal to the next useful request, as the provider sees it.
import { readFileSync } from "node:fs";
import { classify } from "../../extensions/fallback/errors/failure.ts";
import { FALLBACK_DEFAULTS } from "../../shared/policy/defaults.ts";
import { chaos } from "../support/chaos.ts";
import { A, B, HOSTS, OVERLOADED, THROTTLED } from "../support/rig.ts";
import { APIS } from "../support/wires/index.ts";
import { median, ms, row, succeeds, withRig } from "./measure.ts";

const COOLDOWNS = "home/.local/state/evenkeel/cooldowns";

function gap(host, api, failure, load) {
  return withRig({ models: [{ name: A, api }] }, async (rig) => {
    // Bare Pi never leaves its model, so its baseline is its first retry.
    const retriesOnly = host === "pi" && load.length === 0;
    rig.script(A, retriesOnly ? [failure, { text: "ok" }] : failure);
    await succeeds(rig.print(host, { load, args: load.length === 0 && host === "omp" ? await rig.overlay() : [] }));
    return { ms: rig.requests.at(-1).at - rig.requests[0].at, requests: rig.requests.length - 1 };
  });
}

export async function failover() {
  const cases = HOSTS.flatMap((host) => [[host, APIS[0], THROTTLED], ...APIS.map((api) => [host, api, OVERLOADED])]);
  // The baselines only sleep, so they may overlap.
  const baselines = await Promise.all(cases.map(([host, api, failure]) => gap(host, api, failure, [])));
  for (const [index, [host, api, failure]] of cases.entries()) {
    const runs = [];
    for (let run = 0; run < 5; run++) runs.push(await gap(host, api, failure, ["suite"]));
    const [bare, ours, requests] = [
      baselines[index],
      median(runs.map((run) => run.ms)),
      Math.max(...runs.map((run) => run.requests)),
    ];
    const target = host === "pi" ? 20 : api === APIS[0] ? 400 : 100;
    const figures = `${(bare.ms / ours).toFixed(0)}× sooner: ${ms(ours)}, ${requests} request, against ${ms(bare.ms)}, ${bare.requests}`;
    row(
      `failover, ${host}, ${failure.status} over ${api}`,
      figures,
      `${target}×`,
      bare.ms / ours >= target && requests === 1,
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
        // A bad request gets a second opinion, and is shared with nobody.
        const isRight =
          kind === "bad_request"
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
