import { describe, expect, test } from "vitest";
import { A, B, OVERLOADED, refusal, setUp } from "../support/index.ts";

test("the hop is immediate over omp's own transport for Anthropic", async () => {
  const primary = "anthropic/strong";
  const rig = await setUp({
    models: [{ name: primary, api: "anthropic-messages" }],
    policy: { classes: { strong: [primary, B] } },
  });
  rig.script(primary, OVERLOADED);
  await rig.print("omp", { model: primary });
  expect(rig.asked()).toEqual([primary, B]);
});

test("with fast_path off, a brief 503 is left to the transport", async () => {
  const rig = await setUp({ policy: { fallback: { fast_path: false } } });
  rig.script(A, [OVERLOADED, OVERLOADED, { text: "recovered" }]);
  expect((await rig.print("omp")).stdout).toBe("recovered\n");
  expect(rig.asked()).toEqual([A, A, A]);
});

test("a second account on the primary's provider comes before an equal", async () => {
  const rig = await setUp({ models: [{ name: A }] });
  const accounts = `export default (api) => api.on("session_start", async (_, { modelRegistry: { authStorage } }) => {
    const store = authStorage.credentials ?? authStorage;
    await store.set("a", ["first", "second"].map((key) => ({ type: "api_key", key })));
    (authStorage.keys?.removeConfig ?? authStorage.removeConfigApiKey).call(authStorage.keys ?? authStorage, "a");
  });`;
  rig.script(A, [refusal(429, "You have hit your usage limit", { "retry-after": "3600" }), { text: "from the other" }]);
  expect((await rig.print("omp", { args: ["-e", rig.write("accounts.mjs", accounts)] })).stdout).toBe(
    "from the other\n",
  );
  expect(new Set(rig.requests.map(({ headers }) => headers.authorization)).size).toBe(2);
});

test("omp's own cure for a stale item comes before a hop", async () => {
  const rig = await setUp({ models: [{ name: A, api: "openai-responses" }] });
  rig.script(A, [refusal(404, "Item with id 'rs_1' not found."), { text: "mended" }]);
  expect((await rig.print("omp")).stdout).toBe("mended\n");
  expect([rig.asked(), await rig.cooldowns()]).toEqual([[A, A], []]);
});

test("a thinking loop is omp's to mend first, and is never the fleet's", async () => {
  const rig = await setUp();
  rig.script(A, { thinking: "I must think about this again and again. ".repeat(400), end: "stall" });
  expect((await rig.print("omp")).stdout).toBe(`answer from ${B}\n`);
  expect(await rig.cooldowns()).toEqual([]);
});

describe.each(["openai-completions", "openai-responses"])("a failure over %s that omp may have a cure for", (api) => {
  const stale = refusal(400, "Item with id 'rs_1' not found.");

  test.each([
    ["a misused option", refusal(400, "Argument not supported: instructions and previous_response_id together"), true],
    ["a slow upload", refusal(408, "Timed out reading request body. Try again, or use a smaller request size."), true],
    ["a stale item", stale, true],
    ["a stale item, with omp's retries off", stale, false],
  ])("reaches an equal in the end: %s", async (_, failure, enabled) => {
    const rig = await setUp({ models: [{ name: A, api }] });
    rig.configure("omp", { retry: { enabled } });
    rig.script(A, failure);
    expect(await rig.print("omp")).toMatchObject({ code: 0, stdout: `answer from ${B}\n` });
  });
});

test("with no equal ready, a slow upload is left to omp, and is not sent again for hours", async () => {
  const rig = await setUp({
    models: [{ name: A, api: "openai-responses" }],
    policy: { classes: { strong: [A, "no/key"] } },
  });
  rig.script(A, refusal(408, "Timed out reading request body. Try again, or use a smaller request size."));
  await rig.print("omp", { load: [] });
  const bare = rig.requests.length;
  expect([(await rig.print("omp", { deadlineMs: 30_000 })).code, rig.requests.length]).toEqual([1, 2 * bare]);
});
