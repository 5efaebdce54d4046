// What a drill puts a host through, and what each should come to.
import type { Policy } from "../../shared/policy/load.ts";
import type { Reply, Script } from "./provider.ts";

export const WEAK = "drill/weak";

const refusal = (status: number, message: string): Reply => ({
  status,
  body: { error: { message: `${message} (scripted)` } },
});
const REJECTED = refusal(401, "Invalid API key");
export const UNAVAILABLE = refusal(503, "Service unavailable");
const LIMITED = refusal(403, "Usage limit reached. Try again in 1s");
const ANSWER: Reply = { text: "Hello." };

export interface Rehearsal {
  name: "401" | "503" | "return" | "all down" | "switch" | "crash";
  story: string;
  scripts: [model: string, script: Script][];
  /** Who should get each request, in order. */
  expected: string[];
  exit: 0 | 1;
  /** omp is left to probe the models' thinking controls, as it does behind most gateways. */
  probed?: true;
  /** Something that the host is to load first. */
  extension?: string;
}

const switcher = `export default (api) => api.on("before_agent_start", async (_, ctx) => {
  await api.setModel(ctx.modelRegistry.find(...${JSON.stringify(WEAK.split("/"))}));
});`;

/** `route` is what the policy and the overlays allow, the primary first. */
export function rehearsalsFor([primary = "", ...standIns]: string[], limits: Policy["fallback"]): Rehearsal[] {
  const equals = standIns.slice(0, limits.max_fallback_attempts);
  const [equal] = equals;
  const calm = { scripts: [], expected: [primary], exit: 0 } satisfies Partial<Rehearsal>;
  const always: Rehearsal[] = [
    { ...calm, name: "switch", story: `another extension switches to ${WEAK}`, extension: switcher },
    {
      ...calm,
      name: "crash",
      story: "the host is killed in mid-run, and resumed",
      expected: [primary, primary, primary],
    },
  ];
  const rejected = {
    name: "401",
    story: `${primary} answers 401`,
    scripts: [[primary, REJECTED]],
  } satisfies Partial<Rehearsal>;
  if (!equal) {
    const waits = !limits.enabled || limits.max_wait_seconds >= 2;
    const brief = {
      name: "503",
      story: `${primary} answers 503 once`,
      scripts: [[primary, [UNAVAILABLE, ANSWER]]],
      probed: true,
    } satisfies Partial<Rehearsal>;
    return [
      { ...rejected, expected: [primary], exit: 1 },
      waits ? { ...brief, expected: [primary, primary], exit: 0 } : { ...brief, expected: [primary], exit: 1 },
      ...always,
    ];
  }
  return [
    { ...rejected, expected: [primary, equal], exit: 0 },
    {
      name: "503",
      story: `${primary} answers 503`,
      scripts: [[primary, UNAVAILABLE]],
      probed: true,
      expected: [primary, equal],
      exit: 0,
    },
    {
      name: "return",
      story: `${primary} is limited for a second of a long run`,
      scripts: [
        [primary, [LIMITED, ANSWER]],
        [equal, [{ ...READ_A_FILE, delayMs: 1200 }, ANSWER]],
      ],
      expected: [primary, equal, primary],
      exit: 0,
    },
    {
      name: "all down",
      story: "its whole class answers 401",
      scripts: [primary, ...standIns].map((model) => [model, REJECTED]),
      expected: [primary, ...equals],
      exit: 1,
    },
    ...always,
  ];
}

export const READ_A_FILE: Reply = { tool: { name: "read", args: { path: "notes.txt" } } };
