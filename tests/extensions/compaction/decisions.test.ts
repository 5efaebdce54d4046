import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { clip, wireBytes } from "../../../extensions/compaction/clip.ts";
import { buildExcerpt } from "../../../extensions/compaction/excerpt.ts";
import { judgeBackoffMs, obstacleTo, precedence } from "../../../extensions/compaction/gates.ts";
import { askJudge, readReply, requestFor } from "../../../extensions/compaction/judge.ts";
import { floorAt, scoreOf } from "../../../extensions/compaction/score.ts";
import { COMPACTION_DEFAULTS } from "../../../shared/policy/defaults.ts";
import { branchOf, said } from "../../support/branch.ts";
import { YES } from "../../support/jev.ts";
import { holdsFor } from "../../support/unit.ts";

const excerptOf = (...messages: object[]) => buildExcerpt(branchOf(messages), undefined, ["known-value"]);
const awkward = fc
  .tuple(fc.string({ unit: fc.constantFrom("a", "é", "漢", "😀", '"', "\x01", "\n") }), fc.nat(3000))
  .map(([text, times]) => text.repeat(times));

test("the score and the floor follow the published figures", () => {
  expect(scoreOf({ finished: 0.8, notFinished: 0.2, handsOn: 0.5 })).toBeCloseTo(0.6);
  expect([0, 10, 50, 90, 100].map((tokens) => floorAt({ tokens, window: 100 }).toFixed(2))).toEqual([
    "0.90",
    "0.90",
    "0.70",
    "0.50",
    "0.50",
  ]);
  expect([floorAt(undefined), floorAt({ tokens: 90, window: 1000 }, 100)]).toEqual([0.9, 0.5]);
  expect([1, 2, 5, 6].map(judgeBackoffMs)).toEqual([10_000, 20_000, 160_000, 300_000]);
});

test.each([
  [{}, undefined, undefined],
  [{ usage: { tokens: 39_999, window: 1e6 } }, undefined, "small-context"],
  [{ fixedTokens: () => 40_000 }, undefined, "small-conversation"],
  [{ usage: undefined }, undefined, "unknown-usage"],
  [{ stopReason: "length" }, undefined, "unfinished-reply"],
  [{}, { after: "compaction", tokens: 30_000, exchanges: 2 }, "after-compaction"],
  [{}, { after: "compaction", tokens: 50_000, exchanges: 3 }, "after-compaction"],
  [{}, { after: "compaction", tokens: 40_000, exchanges: 3 }, undefined],
  [{}, { after: "judgment", tokens: 50_000, exchanges: 2 }, "after-judgment"],
  [{}, { after: "judgment", tokens: 50_000, exchanges: 3 }, undefined],
  [{}, { after: "judge-failure", at: 95_000, ms: 10_000 }, "after-judge-failure"],
  [{}, { after: "judge-failure", at: 999_000, ms: 10_000 }, undefined],
])("a checkpoint with %j, after %j, is held back by %s", (changes, pause, obstacle) => {
  const checkpoint = {
    interactive: true,
    quiet: true,
    stopReason: "stop",
    usage: { tokens: 60_000, window: 1e6 },
    fixedTokens: () => 5000,
  };
  expect(obstacleTo({ ...checkpoint, ...changes }, pause, 100_000)).toBe(obstacle);
});

test("nothing is put off with unknown usage", () => {
  expect([
    precedence("idle", "before-run", { tokens: 1, window: 9 }),
    precedence("idle", "before-run", undefined),
  ]).toEqual([undefined, "unknown-usage"]);
});

test("a clip fits its bytes and breaks no character", async () => {
  await holdsFor(
    fc.property(awkward, fc.integer({ min: 64, max: 600 }), (text, bytes) => {
      const piece = clip([text], bytes).text;
      expect(wireBytes(piece) - 2).toBeLessThanOrEqual(bytes);
      expect(Buffer.from(piece).toString()).toBe(piece);
    }),
  );
});

test("no conversation makes a request over 32,000 bytes", async () => {
  const message = fc
    .tuple(fc.constantFrom("user", "assistant", "toolResult"), awkward)
    .map(([role, text]) => said(role, text));
  await holdsFor(
    fc.property(fc.array(message, { maxLength: 90, size: "medium" }), awkward, (messages, summary) => {
      expect(wireBytes(requestFor(buildExcerpt(branchOf(messages), summary, [])))).toBeLessThanOrEqual(32_000);
    }),
  );
});

test("the excerpt names files written, and holds no thinking, arguments or images", () => {
  const content = [
    { type: "thinking", thinking: "private" },
    { type: "image", data: "private" },
    { type: "toolCall", id: "1", name: "write", arguments: { path: "src/x.ts", content: "private" } },
  ];
  const excerpt = excerptOf(
    said("system", "private"),
    said("user", "old"),
    { role: "assistant", content },
    said("user", "new"),
  );
  expect(excerpt).toMatchObject({ userMessagesNewestFirst: ["new", "old"], filesWritten: ["src/x.ts"] });
  expect(JSON.stringify(excerpt)).not.toContain("private");
});

test("a secret is found even where the cut would leave only a part of it", () => {
  const padding = "x ".repeat(50_000);
  for (let before = 1960; before < 2010; before++) {
    expect(excerptOf(said("assistant", `${" ".repeat(before)}known-value ${padding}`))).toBeUndefined();
    expect(excerptOf(said("assistant", `${padding}password="open-sesame"${" ".repeat(before)}`))).toBeUndefined();
  }
  expect(excerptOf(said("assistant", `${padding}known-value ${padding}`))).toBeDefined();
});

test.each([
  [{ finished: 0.9, not_finished: 0.05, unclear: 0.045 }, true],
  [{ finished: 0.9, not_finished: 0.05, unclear: 0.03 }, false],
  [{ finished: 1, not_finished: 0 }, false],
  [{ finished: 1, not_finished: 0, unclear: 0, other: 0 }, false],
  [{ finished: 1.5, not_finished: -0.5, unclear: 0 }, false],
  [{ finished: "1", not_finished: 0, unclear: 0 }, false],
])("an answer of %j is valid: %s", (probabilities, valid) => {
  expect("odds" in readReply({ answers: { ...YES.json.answers, done: { choice: "finished", probabilities } } })).toBe(
    valid,
  );
});

test("plain http is refused off loopback, before anything is sent", async () => {
  const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("sent"));
  vi.stubEnv("TYPESAFE_BASE_URL", "http://judge.invalid");
  expect(await askJudge(excerptOf(), { apiKey: "key" }, COMPACTION_DEFAULTS, new AbortController().signal)).toEqual({
    error: "insecure-url",
  });
  expect(fetch).not.toHaveBeenCalled();
  vi.unstubAllEnvs();
  fetch.mockRestore();
});

test("an attached file is left out, and a credential file that was read in any way stops the excerpt", () => {
  const attaching = (name: string) => said("user", `<file name="/work/${name}">\nDB_PW=hunter22\n</file>\nWhy?`);
  const read = { role: "assistant", content: [{ type: "toolCall", name: "read", arguments: { path: ".env" } }] };
  const replies = Array.from({ length: 64 }, () => said("assistant", "It is hunter22."));
  expect(excerptOf(attaching("notes.md")).userMessagesNewestFirst).toEqual(["[attached files]\nWhy?"]);
  expect(excerptOf(...replies)).toBeDefined();
  expect(excerptOf(attaching(".env"), replies[0])).toBeUndefined();
  expect(excerptOf(read, said("toolResult", "x"), ...replies)).toBeUndefined();
});
