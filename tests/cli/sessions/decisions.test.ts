import * as fc from "fast-check";
import { expect, test } from "vitest";
import { endOfPrompt, readConversation } from "../../../cli/sessions/conversation.ts";
import { promptsIn, unsentPrompts } from "../../../cli/sessions/remaining.ts";
import {
  joinArguments,
  lastingOptions,
  OWN_OPTIONS,
  optionsInHelp,
  splitArguments,
  unknownFlags,
} from "../../../shared/hosts/arguments.ts";
import { PROFILES } from "../../../shared/hosts/profiles.ts";
import { storableArguments } from "../../../shared/hosts/storable.ts";
import { withoutCredentials } from "../../../shared/task/launch.ts";
import { root } from "../../support/rig.ts";
import { holdsFor, scratch } from "../../support/unit.ts";

const HELP = `FLAGS
      --max-cost=<value>   Stop at this cost, as --warn-cost <n> only warns
      --hook=<value>       Load a hook
      --goal=<value>       Start in goal mode
  -q, --quiet              Say less
  --name, -n <name>        Name the session`;
const KNOWN = { ...optionsInHelp(HELP), ...OWN_OPTIONS };
const split = (line: string[], host = "omp") => splitArguments(line, KNOWN, PROFILES[host]);

test("a host's help says which options take a value", () => {
  expect(optionsInHelp(HELP)).toEqual({
    "--max-cost": true,
    "--hook": true,
    "--goal": true,
    "-q": false,
    "--quiet": false,
    "--name": true,
    "-n": true,
  });
});

test("the host is asked only about a flag that a bare word follows", () => {
  expect(
    unknownFlags(
      ["--model", "a/b", "--new", "--joined=1", "x", "--other", "y", "-p", "z", "--", "--a", "b"],
      OWN_OPTIONS,
    ),
  ).toEqual(["--other"]);
});

test.each([
  ["omp", ["--model=a/b:high", "-p", "one", "--", "--two"], ["--thinking", "high"], ["one", "--two"]],
  [
    "omp",
    ["--quiet", "one", "--max-cost", "5", "@file", "--goal", "win"],
    ["--quiet", "--max-cost", "5"],
    ["one", "@file"],
  ],
  ["omp", ["--unlisted", "word", "--later=3"], ["--unlisted=word", "--later=3"], ["word"]],
  ["pi", ["--unlisted", "word", "-n", "night", "one"], ["--unlisted", "word", "-n", "night"], ["one"]],
  ["omp", ["--append-system-prompt", "-p", "--quiet", "--quiet"], ["--append-system-prompt", "-p", "--quiet"], []],
])("on %s, of %j a restart repeats %j, and the prompts are %j", (host, line, options, prompts) => {
  expect(joinArguments(lastingOptions(split(line, host), PROFILES[host]))).toEqual(options);
  expect(promptsIn(split(line, host)).map(({ text }) => text)).toEqual(prompts);
});

test("a line that is told apart and put together is the same line, whatever is known of the host", async () => {
  const word = fc.constantFrom("-p", "--quiet", "--name", "--new", "--new=1", "- an item", "@file", "word", "", "-x");
  await holdsFor(
    fc.property(
      fc.array(word),
      fc.constantFrom("omp", "pi"),
      fc.constantFrom(KNOWN, OWN_OPTIONS),
      (line, host, known) => {
        expect(joinArguments(splitArguments(line, known, PROFILES[host]))).toEqual(line);
      },
    ),
  );
});

test("credentials are left out, prompts are kept, and the files that options name are noted", () => {
  const key = "token=abc123def456";
  const line = [
    "--api-key",
    "--no-leak",
    "--proxy-token",
    "-abc",
    "--name",
    key,
    "--hook",
    "entry.mjs",
    "--max-tokens=9",
    "-p",
    key,
  ];
  expect(storableArguments(split(line), root())).toEqual({
    args: ["--hook", root("entry.mjs"), "--max-tokens=9", "-p", key],
    dropped: ["--api-key", "--proxy-token", "--name"],
    files: [{ option: "--hook", path: root("entry.mjs") }],
  });
});

test.each([
  [["one", "two"], [], ["one", "two"]],
  [["one", "two"], ["piped one"], ["two"]],
  [["one", "two"], ["rewritten by an extension", "an extension's own prompt"], ["two"]],
  [["again", "again", "again"], ["again", "again"], ["again"]],
  [["/template", "two"], ["its words"], ["two"]],
  [["/command", "two", "three"], ["two"], ["three"]],
  [["one", "/template"], ["one"], ["/template"]],
])("of the prompts %j, after %j, %j are still to be sent", (prompts, sent, unsent) => {
  expect(unsentPrompts(split(prompts), sent.map(endOfPrompt)).map(({ text }) => text)).toEqual(unsent);
});

test.each([
  ["env MY_TOKEN=abc", true],
  ["env AWS_BEARER_TOKEN_BEDROCK=abc", true],
  ["bwrap --setenv API_KEY abc", true],
  ["systemd-run --setenv=DB_KEY=abc", true],
  ["tool --auth.token=abc", true],
  ["tool --password abc", true],
  ["tool --proxy=http://me:hunter2@proxy", true],
  ["docker run -e ANTHROPIC_API_KEY image", false],
  ["bwrap --unsetenv API_KEY --new-session --setenv SSH_AUTH_SOCK /nowhere", false],
  ["tool --secret /etc/passwd", false],
])("the wrapper `%s` holds a credential: %s", (line, holds) => {
  expect(withoutCredentials({ cwd: "/", wrapper: line.split(" ") }).wrapper === undefined).toBe(holds);
});

test("a call that omp has closed on reopening its session is still in doubt", () => {
  const call = { type: "toolCall", id: "c", name: "bash", arguments: { command: "deploy" } };
  const content = "Previous OMP process exited before this tool returned; its outcome is unknown.";
  const messages = [
    { role: "assistant", content: [call], stopReason: "toolUse" },
    { role: "toolResult", toolCallId: "c", isError: true, content },
  ];
  const path = scratch({
    "s.jsonl": messages.map((message) => `${JSON.stringify({ type: "message", message })}\n`).join(""),
  });
  expect(readConversation(path("s.jsonl")).openCalls).toEqual([call]);
});
