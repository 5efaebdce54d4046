// What each kind of failure leads to, and whom it concerns.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HOMES } from "../../cli/lab/homes.ts";
import { A, B, bash, C, HOSTS, OVERLOADED, refusal, setUp, sleep, snapshot, until } from "../support/index.ts";

const OK = { text: "ok" };
const NO_CREDIT = refusal(400, "Your credit balance is too low");

describe.each(HOSTS)("on %s", (host) => {
  test("a bad request that an equal rejects too stops on the primary, with the first error", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A, B, C] } } });
    rig.script(A, [refusal(400, "The first objection"), OK]);
    rig.script(B, refusal(400, "The second objection"));
    const session = await rig.rpc(host);
    await session.prompt();
    expect(await rig.status()).toMatch(/^state: failed · model: a\/strong · run-error: 400:? The first objection/);
    await session.prompt();
    expect([rig.asked(), await rig.cooldowns()]).toEqual([[A, B, A], []]);
  });

  test.each([
    ["in a field", { error: { message: "Tool call validation failed", failed_generation: "grep rate_limit src" } }],
    ["in quotes", { error: { message: "Could not parse `grep rate_limit src`" } }],
    ["with no marks", { error: { message: "Could not parse the call grep rate_limit src" } }],
  ])("a 400 that quotes the model's own words %s is shared with nobody", async (_, body) => {
    const rig = await setUp();
    rig.script(A, [bash("echo grep rate_limit src"), { status: 400, body }]);
    expect((await rig.print(host)).code).toBe(0);
    expect([rig.asked(), await rig.cooldowns()]).toEqual([[A, A, B], []]);
  });

  test("a content refusal never hops", async () => {
    const rig = await setUp();
    rig.script(A, refusal(422, "input new_sensitive (1026)"));
    expect((await rig.print(host)).code).toBe(1);
    expect(new Set(rig.asked())).toEqual(new Set([A]));
  });

  test("a limit that is worded as billing is waited for", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    const message = "You exceeded your current quota. See https://help.example.com/error-code#token-limit";
    rig.script(A, [{ status: 429, body: { error: { message, code: "insufficient_quota" } } }, OK]);
    expect((await rig.print(host)).stdout).toBe("ok\n");
  });

  describe.each([
    ["an empty reply", {}],
    ["a reply that is all thinking", { thinking: "Let me see", stopReason: "length" }],
  ])("%s", (_, silent) => {
    test("gets one retry and then an equal, and is shared with nobody", async () => {
      const rig = await setUp();
      rig.script(A, [bash("echo once >> log"), silent]);
      expect((await rig.print(host)).stdout).toBe(`answer from ${B}\n`);
      expect([rig.asked(), rig.read("work/log"), await rig.cooldowns()]).toEqual([[A, A, A, B], "once\n", []]);
    });

    test("from the whole class is a failure", async () => {
      const rig = await setUp();
      for (const model of [A, B]) rig.script(model, silent);
      expect(await rig.print(host)).toMatchObject({ code: 1, stderr: expect.stringContaining("held no answer") });
      expect([rig.asked(), rig.record().state]).toEqual([[A, A, B, B], "failed"]);
    });
  });

  test("silence is one session's trouble, and a process that was paused has none", async () => {
    const rig = await setUp({ policy: { fallback: { timeout_seconds: 1 } } });
    const session = await rig.rpc(host);
    rig.script(A, [{ text: ["slow", "ly"], gapMs: 400 }, { end: "stall" }]);
    const run = session.prompt();
    await until(() => rig.requests.length);
    session.child.kill("SIGSTOP");
    await sleep(2500);
    session.child.kill("SIGCONT");
    await run;
    await session.prompt();
    expect([rig.asked(), await rig.cooldowns()]).toEqual([[A, A, B], []]);
  });

  test("an account with no credit rests for its own workers only, and no file holds a key", async () => {
    const rig = await setUp();
    rig.script(A, ({ headers }) => (headers.authorization.endsWith("lab-key-a") ? NO_CREDIT : OK));
    const [file, models] = [HOMES[host].modelsFile, rig.read(HOMES[host].modelsFile)];
    await rig.print(host);
    rig.write(file, models.replace("lab-key-a", "another-key"));
    await rig.print(host);
    rig.write(file, models);
    await rig.print(host);
    expect(rig.asked()).toEqual([A, B, A, B]);
    const stored = Object.values(snapshot(rig.state())).map((content) => Buffer.from(content, "base64").toString());
    expect(stored.join()).not.toContain("lab-key");
  });

  test("after a spent account, another provider comes before that provider's other models", async () => {
    const siblings = [1, 2, 3, 4, 5, 6].map((n) => `a/sibling-${n}`);
    const rig = await setUp({
      models: siblings.map((name) => ({ name })),
      policy: { classes: { strong: [A, ...siblings, B] } },
    });
    for (const model of [A, ...siblings]) rig.script(model, NO_CREDIT);
    await rig.print(host);
    await rig.print(host);
    expect(rig.asked()).toEqual([A, B, B]);
  });

  test("a cooldown of the first release still holds, for every account", async () => {
    const rig = await setUp();
    const written = JSON.parse(
      readFileSync(new URL("../released/4d77a54/cooldowns/a%252Fstrong.json", import.meta.url), "utf8"),
    );
    const lasts = written.until - written.at;
    rig.write("home/.local/state/evenkeel/cooldowns/a%2Fstrong.json", {
      ...written,
      at: Date.now(),
      until: Date.now() + lasts,
    });
    await rig.print(host);
    expect(rig.asked()).toEqual([B]);
  });

  describe("a summary", () => {
    const isSummary = ({ body }) => !body.tools || body.tool_choice === "none";
    const OVERFLOW = refusal(400, "This model's maximum context length is 200000 tokens.");
    const words = (seed: string) => Array.from({ length: 150 }, (_, n) => `${seed}${n * 7919}`).join(" ");

    async function overflowing(failure: object, equal: object) {
      const rig = await setUp({ policy: { fallback: { max_wait_seconds: 300 } }, probed: true });
      rig.configure(host, { compaction: { keepRecentTokens: 10 } });
      const turns = [{ text: words("one") }, { text: words("two") }, OVERFLOW];
      rig.script(A, () => turns.shift() ?? failure);
      rig.script(B, (request) => (isSummary(request) || equal.status ? equal : { text: "went on" }));
      const session = await rig.rpc(host);
      for (const prompt of ["first", "second"]) await session.prompt(words(prompt));
      return {
        ...rig,
        session,
        summariesOf: (model: string) =>
          rig.requests.filter((request) => request.model === model && isSummary(request)).length,
      };
    }

    test("fails over when the primary's quota ends, and the run goes on", async () => {
      const { session, summariesOf, requests, cooldowns } = await overflowing(refusal(429, "Usage limit reached"), {
        text: "the gist",
      });
      await session.send("prompt", { message: "third" });
      await until(() => JSON.stringify(session.events).includes("went on"), session.notices);
      expect(requests.at(-1).raw).toContain("the gist");
      expect(summariesOf(A)).toBeLessThanOrEqual(2); // A turn that is split has two at once.
      expect(await cooldowns()).toMatchObject([{ model: A, kind: "quota" }]);
    });

    test("on request fails over too", async () => {
      const { session, summariesOf, script } = await overflowing(OVERLOADED, { text: "the gist" });
      script(A, OVERLOADED);
      expect(JSON.stringify(await session.send("compact"))).toContain("the gist");
      expect(summariesOf(A)).toBeLessThanOrEqual(2);
    });

    test("that no model can write is the run's real error", async () => {
      const { session, summariesOf, record } = await overflowing(
        refusal(429, "Usage limit reached", { "retry-after": "7200" }),
        NO_CREDIT,
      );
      await session.send("prompt", { message: "third" });
      await until(() => record().state === "failed", session.notices);
      expect(record().error).toContain("credit balance");
      expect(Math.max(summariesOf(A), summariesOf(B))).toBeLessThanOrEqual(2);
    });
  });
});
