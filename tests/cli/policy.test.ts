import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, B, C, HOSTS, root, setUp, W } from "../support/index.ts";

test("a policy in the working directory is never picked up", async () => {
  const rig = await setUp({ policy: null });
  for (const file of ["policy.yml", "evenkeel/policy.yml", ".evenkeel/policy.yml"])
    rig.write(`work/${file}`, { classes: { x: [W] } });
  expect((await rig.cli(["pick", "x"], { env: { XDG_CONFIG_HOME: "." } })).stderr).toContain("there is no policy");
});

test("a bad policy exits 2 with its file, line, key and fix", async () => {
  const rig = await setUp({ policy: "classes:\n  x: [a/b]\nfalback: {}\n" });
  expect(await rig.cli(["overlay"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/policy.yml:3: falback: unknown key; did you mean fallback\?/),
  });
});

describe("check", () => {
  const findings = async (rig, ...args: string[]) => {
    const { stdout, code } = await rig.cli(["check", "--json", ...args]);
    const found = JSON.parse(stdout).findings;
    expect(code).toBe(found.length > 0 ? 1 : 0);
    return found;
  };
  const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

  test("finds a chain that leaves the class, until the generated overlay covers it", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    rig.configure("omp", { retry: { fallbackChains: { default: [W], [`${A}:high`]: [W] } } });
    expect(await findings(rig)).toEqual(like(/"default" takes a\/strong out/, /"a\/strong:high" takes/));
    expect(await findings(rig, ...(await rig.overlay()))).toEqual([]);
  });

  test("finds what no overlay covers, and a role at the end of its chain", async () => {
    const rig = await setUp();
    rig.configure("omp", { modelRoles: { slow: W }, retry: { fallbackChains: { default: [C, W], [`${A}:hi`]: [W] } } });
    expect(await findings(rig, ...(await rig.overlay()))).toEqual(
      like(/"a\/strong:hi" takes.*Remove that key/, /role slow .* nothing after it/),
    );
  });

  test("finds unknown and keyless models on each host", async () => {
    const rig = await setUp({ models: [{ name: B, keyless: true }], policy: { classes: { strong: ["a/strnog", B] } } });
    expect(await findings(rig)).toEqual(
      like(/^omp .*did you mean a\/strong/, /^omp .*b\/equal/, /^pi .*a\/strnog/, /^pi .*b\/equal/),
    );
  });

  test("finds typos, dotted keys and quoted booleans", async () => {
    const rig = await setUp();
    const file = rig.write("o.yml", 'retry:\n  modelFalback: false\n  enabled: "false"\nprewalk.enabled: false\n');
    expect(await findings(rig, "--config", file)).toEqual(
      like(/o.yml:2: .*did you mean retry.modelFallback/, /o.yml:3: .*without quotes/, /o.yml:4: .*dotted key/),
    );
  });
});

describe("drill", () => {
  test("--compare replays the incident on both hosts, without evenkeel and with it", async () => {
    const rig = await setUp({ policy: null });
    const { code, stdout } = await rig.cli(["drill", "--example", "--compare", "--json"]);
    const providers = ({ host, guarded, requests, exit }) =>
      `${host} ${guarded} ${requests.map((model) => model.split("/")[0])} ${exit}`;
    expect(JSON.parse(stdout).results.map(providers)).toEqual([
      "omp false openai,drill 0",
      "omp true openai,anthropic 0",
      "omp true openai,anthropic 1",
      "pi false openai 1",
      "pi true openai,anthropic 0",
      "pi true openai,anthropic 1",
    ]);
    expect(code).toBe(0);
  });

  test("uses the operator's own policy, and exits 1 when a model outside the class gets a request", async () => {
    const rig = await setUp();
    expect(await rig.cli(["drill", "--host", "omp"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /answers 503\n.*a\/strong ×1 → b\/equal ×1\n[\s\S]*→ a\/strong ×1\n[\s\S]*killed in mid-run/,
      ),
    });
    expect(await rig.cli(["drill", "--host", "omp", "--bare"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("drill/weak got a request"),
    });
    expect(await rig.cli(["drill", "--config", "nope.yml"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("nope.yml: no such file"),
    });
    expect(rig.requests).toEqual([]);
  });

  test.each(HOSTS)("fails on %s, given by its path, when the fallback extension is left out", async (host) => {
    const rig = await setUp();
    cpSync(root("dist"), rig.path("copy/dist"), { recursive: true });
    rig.write("copy/entry.mjs", 'export { default } from "./dist/live-model.mjs";');
    const run = await rig.run([
      process.execPath,
      rig.path("copy/dist/cli.mjs"),
      "drill",
      "--compare",
      "--host",
      rig.path("bin", host),
    ]);
    expect(run).toMatchObject({ code: 1, stdout: expect.stringMatching(/with evenkeel.*\n.*\n.*\n +FAILED/) });
  });
});
