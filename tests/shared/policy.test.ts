import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isAmong } from "../../shared/models.ts";
import { loadPolicy } from "../../shared/policy/load.ts";
import { routeOf, standInsFor } from "../../shared/policy/routes.ts";
import { root } from "../support/rig.ts";
import { holdsFor, scratch } from "../support/unit.ts";

const CLEAN = "classes:\n  strong:\n    - a/one\n    - b/two:8b\n";

async function read(policy: string | Uint8Array, json?: string) {
  const path = scratch({ "policy.yml": policy, ...(json && { "fallback.json": json }) });
  const loaded = await loadPolicy(path("policy.yml"), { fallbackJson: path("fallback.json") });
  return { ...loaded, file: undefined, problems: loaded.problems.map((line) => line.replace(`${path()}/`, "")) };
}

test.each([
  ["a BOM", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["stray spaces and a thinking level", CLEAN.replace("a/one", '" a / one:HIGH "')],
  ["empty sections", `${CLEAN}aliases:\nfallback:\nalerts:\ntasks:\nspending:\ncompaction:\npanel:\n`],
])("%s changes nothing", async (_, text) => {
  expect(await read(text)).toEqual({
    ...(await read(CLEAN)),
    classes: { strong: ["a/one", "b/two:8b"] },
    problems: [],
  });
});

test.each([
  [
    `${CLEAN}fallback:\n  cooldown_second: 5\n`,
    "policy.yml:6: fallback.cooldown_second: unknown key; did you mean cooldown_seconds?",
    false,
  ],
  [
    `${CLEAN}fallback:\n  enabled: "no"\n`,
    'policy.yml:6: fallback.enabled: must be true or false, without quotes, not "no"',
    false,
  ],
  [
    "classes:\n  strong: [“a/one”]\n",
    'policy.yml:2: classes.strong.0: must be one model with its provider, as provider/id, not "“a/one”" (it has curly quotes; use straight ones)',
    false,
  ],
  [`${CLEAN}compaction: {mode: Auto}\n`, 'policy.yml:5: compaction.mode: must be off, hint or auto, not "Auto"', true],
  [`${CLEAN}panel:\n  judge: {host: pi}\n`, "policy.yml:6: panel.judge: give the seat either a model or a class", true],
  [
    `${CLEAN}panel:\n  judge:\n    - {host: vi, class: strong}\n`,
    'policy.yml:7: panel.judge.0.host: must be omp or pi, not "vi"',
    true,
  ],
  [
    `${CLEAN}    - three\n`,
    'policy.yml:5: classes.strong.2: must be one model with its provider, as provider/id, not "three"',
    false,
  ],
  [
    `${CLEAN}  easy: [A/one:low]\n`,
    "policy.yml:5: classes.easy.0: A/one:low is already in class strong; list each model once, in one class",
    false,
  ],
  [CLEAN.replace("classes", "Classes"), "policy.yml:1: Classes: unknown key; did you mean classes?", false],
  ["- a/one\n", "policy.yml:1: top level: must be a map of keys to values, not this list", false],
  [`${CLEAN}classes: {}\n`, 'policy.yml:5: cannot parse "classes: {}": Map keys must be unique', false],
  [
    `${CLEAN}fallback:\n  enabled:\u00a0true\n  fast_path: true\n`,
    'policy.yml:6: cannot parse "enabled:<non-breaking space>true": Implicit keys need to be on a single line',
    false,
  ],
  ["", "policy.yml: the file is empty; restore it, or delete it", false],
  [Buffer.from(CLEAN, "utf16le"), "policy.yml: not UTF-8 text; save it as UTF-8", false],
  [`#${"x".repeat(70_000)}`, "policy.yml: larger than the limit of 65536 bytes", false],
  [
    Array.from({ length: 30 }, (_, n) => `k${n}: &k${n} [${n ? `*k${n - 1}, *k${n - 1}` : "x"}]`).join("\n"),
    "policy.yml: expands past the limit of 100 aliases",
    false,
  ],
])(
  "problem %#: names its place and its fix, and hops only if the fault cannot have forbidden that",
  async (text, problem, hops) => {
    const policy = await read(text);
    expect(policy.problems).toEqual([problem]);
    expect(policy.fallback).toMatchObject({ enabled: hops, cooldown_seconds: 60 });
  },
);

test("the starter's commented values are valid, and are the defaults", async () => {
  const starter = readFileSync(root("examples/policy.yml"), "utf8");
  const { fallback, compaction } = await read(starter);
  expect(await read(starter.replace(/^# (?=\w+:| {2})/gm, ""))).toMatchObject({ problems: [], fallback, compaction });
});

test.each([
  ["counts when enabled", CLEAN, '{"enabled": true, "cooldown_seconds": 5}', 5],
  ["is ignored without `enabled`", CLEAN, '{"cooldown_seconds": 5}', 60],
  ["never switches the classes off", CLEAN, '{"enabled": false, "cooldown_seconds": 5}', 60],
  ["yields to the policy's own section", `${CLEAN}fallback: {}`, '{"enabled": true, "cooldown_seconds": 5}', 60],
])("fallback.json %s", async (_, policy, json, cooldown_seconds) => {
  expect(await read(policy, json)).toMatchObject({ problems: [], fallback: { enabled: true, cooldown_seconds } });
});

test.each(['{\n  // mine\n  "enabled": true\n}', "{“enabled”: true}", '{"enabled": "true"}'])(
  "fallback.json as %j is not ignored in silence",
  async (json) => {
    expect((await read(CLEAN, json)).problems).toEqual([expect.stringContaining("fallback.json:")]);
  },
);

test("a classed model is only ever offered its own class", async () => {
  const base = await read(CLEAN);
  const names = fc.uniqueArray(fc.stringMatching(/^[a-c]\/[a-e]$/), { minLength: 3 });
  await holdsFor(
    fc.property(names, fc.nat(), (models, cut) => {
      const [first, rest] = [models.slice(0, 1 + (cut % 2)), models.slice(1 + (cut % 2))];
      const policy = { ...base, classes: { first, rest }, fallback: { ...base.fallback, fallback_models: models } };
      expect(standInsFor(policy, first[0])).toEqual(first.slice(1));
      expect(models.filter((model) => isAmong(routeOf(policy, `${first[0]}:high`), model))).toEqual(first);
    }),
  );
});
