import { execFile } from "node:child_process";
import { cpSync, existsSync, realpathSync, symlinkSync } from "node:fs";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { onPath } from "../../cli/installed.ts";
import { A, B, BAD_KEY, HOSTS, type HostName, type Rig, root, setUp, W } from "../support/index.ts";
import { prepareSources } from "../support/sources.ts";

let sources: Awaited<ReturnType<typeof prepareSources>>;
beforeAll(async () => {
  sources = await prepareSources();
  return sources.close;
}, 300_000);

async function setUpInstall() {
  const rig = await setUp();
  symlinkSync(realpathSync(onPath("npm")), rig.path("bin/npm"));
  rig.write(
    "home/.gitconfig",
    ["https://localhost/", "git@localhost:"]
      .map((url) => `[url "file://${sources.folder}/"]\n  insteadOf = ${url}\n`)
      .join(""),
  );
  const env = {
    NO_PROXY: `${rig.env.NO_PROXY},${sources.registry}`,
    npm_config_noproxy: "127.0.0.1", // npm reads no ports there.
    npm_config_registry: `http://${sources.registry}/`,
    npm_config_audit: "false",
    PI_OFFLINE: undefined,
  };
  const install = async (...command: string[]) => {
    const { code, stdout, stderr } = await rig.run(command, { env });
    expect(code, stdout + stderr).toBe(0);
  };
  return { ...rig, install };
}

/** A clone of the repository, with its dependencies and no build. */
async function clone(rig: Awaited<ReturnType<typeof setUpInstall>>) {
  cpSync(sources.repository, rig.path("clone"), { recursive: true });
  await rig.install("npm", "--prefix", rig.path("clone"), "ci", "--omit=dev", "--ignore-scripts");
  expect(existsSync(rig.path("clone/dist"))).toBe(false);
  return rig.path("clone");
}

/** Pi must reach the equal. omp, whose chain leads on from there to the weak model, must stop at it. */
async function expectMainJob(rig: Rig, host: HostName, launch = () => rig.print(host, { load: [] })) {
  rig.configure("omp", { retry: { fallbackChains: { default: [B, W] } } });
  rig.script(A, BAD_KEY);
  rig.script(B, BAD_KEY);
  const { code, stderr } = await launch();
  expect([code, ...rig.asked()], stderr).toEqual([1, A, B]);
  expect(rig.record()).toMatchObject({ state: "failed", recorded: A, host });
}

async function expectCommandWorks(rig: Rig) {
  const command = rig.path("work/node_modules/.bin/evenkeel");
  await expectMainJob(rig, "omp", () => rig.run([command, "run", "t", "--", "omp", "--model", A, "-p", "go"]));
  expect((await rig.run([command, "drill", "--host", "pi", "--example"])).code).toBe(0);
  expect(
    JSON.parse(rig.read("work/node_modules/evenkeel/dist/policy.schema.json")).properties.fallback.properties
      .cooldown_seconds.default,
  ).toBe(60);
}

describe("npm install", () => {
  test("of the tarball; and a tracked overlay works alone from there", async () => {
    const rig = await setUpInstall();
    await rig.install("npm", "install", sources.tarball);
    await expectCommandWorks(rig);
    rig.requests.length = 0;
    await rig.print("omp", { load: [], args: ["--config", "node_modules/evenkeel/overlays/no-hops.yml"] });
    expect(rig.asked()).toEqual([A]);
  });

  // npm fetches the development dependencies to prepare a git package, so this one uses the machine's own registry.
  test("of a git URL", { timeout: 600_000 }, async () => {
    const rig = await setUp();
    rig.write("work/package.json", {});
    await promisify(execFile)(
      "npm",
      ["install", "--prefer-offline", "--prefix", rig.path("work"), `git+file://${sources.repository}`],
      { cwd: rig.path("work") },
    );
    await expectCommandWorks(rig);
  });
});

test.each([
  ["pi", "a folder", async (rig) => ["pi", "install", await clone(rig)]],
  ["pi", "a tarball", () => ["pi", "install", `npm:evenkeel@file:${sources.tarball}`]],
  ["pi", "a git URL", () => ["pi", "install", "git:localhost/owner/evenkeel@v1"]],
  ["omp", "a folder", async (rig) => ["omp", "plugin", "install", await clone(rig)]],
  ["omp", "a tarball", () => ["omp", "plugin", "install", `evenkeel@file:${sources.tarball}`]],
  ["omp", "a git URL", () => ["omp", "plugin", "install", "git+https://localhost/owner/evenkeel#v1"]],
])("%s installs it from %s", async (host, _, command) => {
  const rig = await setUpInstall();
  await rig.install(...(await command(rig)));
  await expectMainJob(rig, host);
});

describe.each(HOSTS)("a plain -e on %s", (host) => {
  test("builds a fresh clone by itself", async () => {
    const rig = await setUpInstall();
    const args = ["-e", await clone(rig)];
    await expectMainJob(rig, host, () => rig.print(host, { load: [], args }));
  });

  test("builds again when the sources have changed", async () => {
    const rig = await setUpInstall();
    const launch = { load: [], args: ["-e", await clone(rig)] };
    expect((await rig.print(host, launch)).stderr).not.toContain("pulled");
    rig.write("clone/extensions/suite.ts", `${rig.read("clone/extensions/suite.ts")}console.error("pulled");`);
    expect((await rig.print(host, launch)).stderr).toContain("pulled");
  });

  test("sends nothing when it cannot load", async () => {
    const rig = await setUp();
    cpSync(sources.repository, rig.path("bare"), { recursive: true });
    const { code, stderr } = await rig.print(host, { load: [], args: ["-e", rig.path("bare")] });
    expect([code, stderr, rig.asked()]).toEqual([3, expect.stringContaining("did not load"), []]);
  });

  test("takes one bundle, copied out alone", async () => {
    const rig = await setUp();
    cpSync(root("dist/fallback.mjs"), rig.path("fallback.mjs"));
    rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
    rig.script(A, BAD_KEY);
    await rig.print(host, { load: [], args: ["-e", rig.path("fallback.mjs")] });
    expect(rig.asked()).toEqual([A, B]);
  });
});

test("on a Pi too old for the mechanism, it says so and does nothing", { timeout: 600_000 }, async () => {
  const rig = await setUp();
  await promisify(execFile)("npm", [
    "install",
    "--prefer-offline",
    "--ignore-scripts",
    "--prefix",
    rig.path("old"),
    "@earendil-works/pi-coding-agent@0.74.2",
  ]);
  const settings = rig.read("home/.pi/agent/settings.json");
  rig.script(A, BAD_KEY);
  const old = ["bun", rig.path("old/node_modules/@earendil-works/pi-coding-agent/dist/cli.js")];
  const run = await rig.run([...old, "-e", root(), "--model", A, "-p", "hello"], { env: { EVENKEEL_TASK: "t" } });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("too old") });
  expect([rig.asked(), rig.read("home/.pi/agent/settings.json"), rig.record().state]).toEqual([
    [A],
    settings,
    "failed",
  ]);
});
