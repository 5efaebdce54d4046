// Each internal of omp that we use, wrapped once. A version may lack any of them, and `lacks` says what is lost.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { attempt } from "../../state/read.ts";
import { logsSwitches, SWITCHES_UNSEEN } from "../branch.ts";
import { type OnUnload, wrapMethod } from "../patches.ts";
import type { Context, Lifecycle, OmpApi, OmpContext } from "../types.ts";
import { canWatchDialogs } from "./dialogs.ts";
import { type Settings, settingsIn } from "./settings.ts";

export type StreamFn = AgentSession["agent"]["streamFn"];
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface Internals {
  /** Undefined before `session_start`, and where omp does not show it. */
  session(): AgentSession | undefined;
  /** The session, if its requests can be wrapped and sent again. */
  sender(): AgentSession | undefined;
  /** Wraps the live model's requests, which are all that a session's agent sends. Does nothing with no `sender`. */
  wrapRequests(wrap: (send: StreamFn) => StreamFn): void;
  settings(): Promise<Settings | undefined>;
  /** The user's own configuration files, the highest layer first. */
  configuration(): unknown[];
  modelOfRole(role: string): string | undefined;
  /** Whether an extension's `setModel` is under way. */
  isExtensionSwitching(): boolean;
  persist: Lifecycle["persist"];
  valuedOptions: Lifecycle["valuedOptions"];
  lacks(ctx: Context): Promise<string[]>;
}

const LOST = {
  requests:
    "failover is left to omp's own chains. It is slow, shares no cooldowns and does not return between tool turns, and a provider that answers with another model is not noticed.",
  settings: "omp's chains and pins cannot be set from inside. Launch with `evenkeel run`, or pass `evenkeel overlay`.",
  summaries:
    "summaries do not fail over. Only an overlay keeps them in the class, and under one a text-only model may not compact.",
  switches: "over rpc, another extension's switch of model is taken for the user's own.",
  costs: "subagents and summaries do not count towards a task's cost, or towards tasks.max_usd.",
  dialogs: "a task that waits at a question or another extension's dialog is not shown as `blocked`.",
};

export function canHoldSummaries(session: AgentSession | undefined): session is AgentSession {
  return typeof session?.isCompacting === "boolean" && typeof session.modelRegistry?.resolver === "function";
}

export function costGateOf(session: AgentSession | undefined): AgentSession["costGate"] | undefined {
  const gate = session?.costGate;
  return [gate?.check, gate?.meter, gate?.record].every((part) => typeof part === "function") ? gate : undefined;
}

type Runtime = Pick<OmpApi, "setModel"> & { flagValues?: Map<string, unknown> };

/** What every extension of a session acts through. */
function runtimeOf(session: AgentSession | undefined): Runtime | undefined {
  const { runtime } = (session?.extensionRunner ?? {}) as { runtime?: Runtime };
  return typeof runtime?.setModel === "function" ? runtime : undefined;
}

export function internalsOf(omp: OmpApi, onUnload: OnUnload): Internals {
  let session: AgentSession | undefined;
  let settings: Promise<Settings | undefined> | undefined;
  let switching = 0;
  const root = (): OmpApi["pi"]["settings"] | undefined => attempt(() => omp.pi.settings);

  omp.on("session_start", (_, ctx) => {
    const agents = attempt(() => omp.pi.AgentRegistry.global().list());
    const sessions = agents?.map((agent) => agent.session as AgentSession | undefined);
    session = sessions?.find((one) => one?.sessionManager === ctx.sessionManager);
    // A subagent has settings of its own.
    const scope = session?.settings ?? (isSubagent(ctx) ? undefined : root());
    settings = settingsIn(scope).then((found) => {
      if (found) onUnload(found.restore);
      return found;
    });
    const runtime = runtimeOf(session);
    if (!runtime) return;
    const unwrap = wrapMethod(runtime, "setModel", (setModel) => (...args) => {
      switching++;
      return setModel(...args).finally(() => switching--);
    });
    onUnload(unwrap);
  });

  function sender(): AgentSession | undefined {
    const parts = [session?.agent?.streamFn, session?.agent?.buildSideRequestContext, session?.setModelTemporary];
    return parts.every((part) => typeof part === "function") ? session : undefined;
  }

  return {
    session: () => session,
    sender,
    wrapRequests(wrap) {
      const agent = sender()?.agent;
      if (agent) onUnload(wrapMethod(agent, "streamFn", wrap));
    },
    settings: async () => settings,
    configuration: () => attempt(() => [root()?.getProjectSettings(), root()?.getGlobalSettings()]) ?? [],
    modelOfRole: (role) => attempt(() => root()?.getModelRole(role)?.split(",")[0]),
    isExtensionSwitching: () => switching > 0,
    // omp would write nothing until the first reply, and a crash before that would lose the prompt.
    persist: () => void session?.sessionManager.ensureOnDisk?.().catch(() => undefined),
    valuedOptions: () =>
      [...(runtimeOf(session)?.flagValues ?? [])].flatMap(([name, value]) =>
        typeof value === "string" ? `--${name}` : [],
      ),
    lacks: async (ctx) => [
      ...(sender() ? [] : [LOST.requests]),
      ...((await settings) ? [] : [LOST.settings]),
      ...(canHoldSummaries(session) ? [] : [LOST.summaries]),
      ...(runtimeOf(session) ? [] : [LOST.switches]),
      ...(costGateOf(session) ? [] : [LOST.costs]),
      ...(canWatchDialogs(omp, session) ? [] : [LOST.dialogs]),
      ...(logsSwitches(ctx) ? [] : [SWITCHES_UNSEEN]),
    ],
  };
}

export function isSubagent(ctx: OmpContext & { agent?: { kind: string } }): boolean {
  if (ctx.agent) return ctx.agent.kind !== "main";
  return ctx.sessionManager.getEntries().some(({ type }) => type === "session_init");
}

/** The fetch that omp would use for a model. It has a TLS profile of its own for Anthropic, which must be kept. */
export async function nativeFetch(model: { provider: string; api: string }): Promise<Fetch | undefined> {
  if (model.provider !== "anthropic" || model.api !== "anthropic-messages") return fetch;
  const hostModule = "@oh-my-pi/pi-ai/providers/cowork-fetch";
  return (await import(hostModule).catch(() => undefined))?.coworkFetch;
}

/** Whether omp may have another account to turn to. A version that does not say counts as having one. */
export function hasSpareAccount({ modelRegistry }: OmpContext, provider: string): boolean {
  type Store = { getAll(): Record<string, unknown>; credentials?: { all(): Record<string, unknown> } };
  const store = modelRegistry.authStorage as unknown as Store;
  return attempt(() => [(store.credentials?.all() ?? store.getAll())[provider]].flat().length > 1) ?? true;
}

/** Over a WebSocket, omp shows its own request among the provider's frames. */
export function isOutbound({ event }: { event: string | null }): boolean {
  return event === "response.create";
}
