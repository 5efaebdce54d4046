// Each of omp's methods of compaction, beside the route and its cooldowns.
import { describe, expect, test } from "vitest";
import { A, B, OVERLOADED, refusal, retryAfter, setUp, until, W } from "../support/index.ts";
import { filler } from "../support/jev.ts";
import { runRpc } from "../support/sessions.ts";

const OVERFLOW = refusal(400, "This model's maximum context length is 200000 tokens.");
const SHOWS_ORDER = `export default (api) => api.registerCommand("order", { async handler(_, ctx) {
  const { lookup } = await import("@oh-my-pi/pi-coding-agent/config/registry");
  ctx.ui.notify(lookup("compaction.methodOrder").get(api.pi.settings).join());
} });`;

async function converse(rig, launch = {}) {
  rig.script(A, [{ text: filler("one") }, { text: filler("two") }]);
  const session = await rig.rpc("omp", launch);
  for (const prompt of ["first", "second"]) await session.prompt(filler(prompt));
  rig.requests.length = 0;
  return session;
}

test.each([
  ["omp's own", {}],
  ["the user's", { compaction: { methodOrder: ["soft", "shake", "smolscan"] } }],
])("the order of methods is %s, under `run` and under the generated overlay", async (_, settings) => {
  const rig = await setUp();
  rig.configure("omp", settings);
  const args = ["-e", rig.write("order.mjs", SHOWS_ORDER)];
  const overlay = await rig.overlay();
  const sessions = await Promise.all([
    rig.rpc("omp", { load: [], args }),
    runRpc(rig, "omp", ...args),
    rig.rpc("omp", { args: [...args, ...overlay], env: { EVENKEEL_TASK: "u" } }),
    rig.rpc("omp", { load: [], args: [...args, ...overlay] }),
  ]);
  const [bare, ...others] = await Promise.all(sessions.map((session) => session.slash("/order")));
  const inClass = bare.split(",").filter((method) => method !== "soft" && method !== "smolscan");
  expect([bare.includes("smolscan"), ...others]).toEqual([true, bare, bare, inClass.join()]);
});

describe("smolscan", () => {
  async function overflow(smol: string, load: string[], afterwards: object) {
    const rig = await setUp();
    rig.configure("omp", {
      modelRoles: { smol },
      compaction: { keepRecentTokens: 10, spotlightTargetTokens: 300, methodOrder: ["smolscan", "soft"] },
    });
    const session = await converse(rig, { load });
    rig.script(A, [OVERFLOW, afterwards]);
    await session.send("prompt", { message: "third" });
    await until(
      () => rig.requests.slice(1).some(({ body }) => body.tools && body.tool_choice !== "none"),
      session.notices,
    );
    return rig;
  }

  test.each([
    [["suite"], false],
    [[], true],
  ])("sends nothing to a smol role outside the class (%s)", async (load, leaks) => {
    expect((await overflow(W, load, { text: "ok" })).asked().includes(W)).toBe(leaks);
  });

  test("fails over, and leaves a model that is cooling down alone", async () => {
    const rig = await overflow(A, ["suite"], retryAfter(3600));
    expect(rig.asked().slice(0, 3)).toEqual([A, A, B]);
    expect(rig.asked().slice(3)).not.toContain(A);
  });
});

test("/handoff is written by an equal while the primary is down", async () => {
  const rig = await setUp({ probed: true });
  rig.configure("omp", { compaction: { keepRecentTokens: 10 } });
  const session = await converse(rig);
  rig.script(A, OVERLOADED);
  rig.script(B, { text: "## Goal\nThe gist." });
  expect(await session.send("handoff")).toMatchObject({ success: true });
  await session.prompt("third");
  expect([rig.asked(), rig.requests.at(-1).raw]).toEqual([[A, B, B], expect.stringContaining("The gist.")]);
});

test.each([
  ["thinking is off on a model that omp probes", { probed: true }, ["--thinking", "off"]],
  ["the model has headers of its own", { headers: { "x-team": "night" } }, []],
])("a summary fails over when %s", async (_, traits, args) => {
  const rig = await setUp({ models: [{ name: A, ...traits }] });
  rig.configure("omp", { compaction: { keepRecentTokens: 10, methodOrder: ["soft"] } });
  const session = await converse(rig, { args });
  rig.script(A, OVERLOADED);
  expect(JSON.stringify(await session.send("compact"))).toContain(`answer from ${B}`);
  expect(rig.requests[0].headers["x-team"]).toBe(traits.headers?.["x-team"]);
});

test("a provider's own compaction is still used, but not while its model is cooling down", async () => {
  const rig = await setUp({ models: [{ name: A, api: "openai-responses", remoteCompaction: { enabled: true } }] });
  rig.configure("omp", { compaction: { keepRecentTokens: 10, methodOrder: ["remote", "soft"] } });
  const session = await converse(rig);
  const paths = [];
  rig.provider.server.on("request", ({ url }) => paths.push(url));
  await session.send("compact");
  expect(paths[0]).toMatch(/^\/a\/.*compact$/);

  await session.prompt(filler("third"));
  rig.script(A, () => {
    const cooldown = { version: 1, model: A, kind: "overloaded", reason: "503", stated: true, repeats: 0 };
    rig.write("home/.local/state/evenkeel/cooldowns/a%2Fstrong.json", {
      ...cooldown,
      at: Date.now(),
      until: Date.now() + 600_000,
    });
    return OVERFLOW;
  });
  paths.length = 0;
  await session.send("prompt", { message: "fourth" });
  await until(() => rig.record().model === B && rig.record().state === "idle", session.notices);
  expect(paths.filter((path) => path.startsWith("/a/"))).toHaveLength(1);
});
