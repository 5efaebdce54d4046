import { expect, test } from "vitest";
import { revivalOf } from "../../../cli/sessions/revival.ts";
import { keptOptions } from "../../../shared/hosts/kept-options.ts";
import { PROFILES } from "../../../shared/hosts/profiles.ts";
import { root } from "../../support/rig.ts";

test.each([
  [["--model=a/b:high", "--no-session", "-p", "a prompt", "--", "--no-way"], ["--thinking", "high"], []],
  [
    ["--hook", "entry.mjs", "--auto-approve", "a prompt", "--max-time", "5m"],
    ["--hook", root("entry.mjs"), "--auto-approve", "--max-time", "5m"],
    [],
  ],
  [["--max-cost", "5", "--later=3", "--newer", "-p", "a prompt"], ["--max-cost", "5", "--later=3", "--newer"], []],
  [
    ["--profile", "night", "--agent-dir", ".", "a prompt"],
    ["--profile", "night", "--agent-dir", root().slice(0, -1)],
    [],
  ],
  [["--later", "a value or a prompt"], [], ["--later"]],
  [
    ["--api-key", "--no-leak", "--proxy-token=abc", "--max-tokens=9"],
    ["--max-tokens=9"],
    ["--api-key", "--proxy-token"],
  ],
  [["--append-system-prompt", "--no-skills"], ["--append-system-prompt", "--no-skills"], []],
])("of %j, a resume keeps %j and names %j", (line, args, dropped) => {
  expect(keptOptions(line, PROFILES.omp, () => undefined)).toEqual({ args, dropped });
});

test("a task that keeps dying backs off, and is left for a person after five tries in an hour", () => {
  const tries = [];
  const at = (now: number) =>
    revivalOf({ state: "dead", interrupted: true, alive: false }, { mode: "print" }, tries, now);
  for (let now = 1e12; now < 1e12 + 86_400_000; now += 5000) if (at(now).action === "start") tries.push(now);
  expect(tries.slice(1).map((time, n) => (time - tries[n]) / 1000)).toEqual([15, 60, 240, 960]);
  expect(at(2e12)).toMatchObject({ action: "leave" });
});
