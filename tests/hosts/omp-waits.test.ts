// Each way in which omp waits for a person shows as `blocked`, and its own patience with a provider is kept.
import { expect, test } from "vitest";
import { A, B, bash, openTui, retryAfter, setUp, until } from "../support/index.ts";

const opening = (dialog: string) =>
  `export default (api) => api.on("tool_call", async (_, { ui }) => void (await ui.${dialog}));`;
const ASK = { tool: { name: "ask", args: { html: '<form><label>Name <input name="name"></label></form>' } } };
const PLAN = [
  { tool: { name: "write", args: { path: "local://tidy-plan.md", content: "# Tidy\n\n1. Tidy up." } } },
  ({ body }) =>
    body.tools.some((tool) => tool.function.name === "propose")
      ? { tool: { name: "propose", args: { title: "tidy" } } }
      : bash("propose tidy"),
];

test.each([
  ["the ask form", { replies: [ASK] }],
  ["another extension's dialog", { extension: opening('confirm("Sure?", "Really?")') }],
  [
    "another extension's search",
    { extension: opening('searchSelect("Which?", { search: async () => ({ items: [] }) })') },
  ],
  ["an approval", { args: ["--approval-mode", "always-ask"] }],
  ["a plan review", { replies: PLAN, prompt: "/plan tidy up" }],
])("%s", async (_, { replies = [bash("true")], extension, args = [], prompt = "hello" }) => {
  const rig = await setUp();
  rig.script(A, (request, count) => {
    const reply = replies[count] ?? { text: "done" };
    return typeof reply === "function" ? reply(request) : reply;
  });
  const tui = await openTui(rig, "omp", { args: extension ? ["-e", rig.write("other.mjs", extension)] : args });
  await tui.type(prompt);
  // omp also opens waits that it answers itself within a moment.
  await until(
    async () => rig.record().state === "blocked" && (await rig.cli(["status", "--check"])).code === 1,
    tui.screen,
  );
  expect(rig.record()).toMatchObject({ state: "blocked", activity: "dialog" });
  await until(async () => rig.record().state !== "blocked" || void (await tui.key("Escape")), tui.screen);
});

test.each([
  ["waits", {}, "waiting"],
  ["does not wait past a limit in the policy", { fallback: { max_wait_seconds: 300 } }, "failed"],
])("with waitForUsageReset, a session with no task %s", async (_, policy, state) => {
  const rig = await setUp({ policy });
  rig.configure("omp", { retry: { waitForUsageReset: true } });
  for (const model of [A, B]) rig.script(model, retryAfter(3600));
  const env = { EVENKEEL_TASK: undefined, EVENKEEL_LIVE_MODEL_FILE: rig.state("tasks/t/live-model") };
  await (await rig.rpc("omp", { env })).send("prompt", { message: "hello" });
  await until(() => ["waiting", "failed"].includes(rig.record().state));
  expect(rig.record().state).toBe(state);
});
