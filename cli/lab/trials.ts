// One try of each ability that rests on a host's internals. A host may change how these behave and keep their names.
import { type LiveRecord, readRecord } from "../../shared/state/record.ts";
import type { Provider } from "./provider.ts";
import { UNAVAILABLE } from "./rehearsals.ts";
import type { Rpc } from "./rpc.ts";
import { until } from "./until.ts";

export const CLASS = ["first/model", "second/model", "third/model"] as const;
export const ASKING_EXTENSION = `export default (api) =>
  api.registerCommand("trial-dialog", { handler: (_, ctx) => void ctx.ui.confirm("A trial", "Go on?") });`;

const [FIRST, SECOND, THIRD] = CLASS;
const PATIENCE_MS = 10_000;

interface Session {
  provider: Provider;
  rpc: Rpc;
  recordFile: string;
}

function recordShows({ recordFile }: Session, matches: (record: LiveRecord) => boolean): Promise<unknown> {
  return until(() => [readRecord(recordFile)].some((record) => record && matches(record)), undefined, PATIENCE_MS);
}

/** Sends a prompt that is long enough to be worth a summary, and returns who was asked. */
async function converse(session: Session, word: string): Promise<string[]> {
  const { provider, rpc } = session;
  provider.requests.length = 0;
  await rpc.send("prompt", { message: Array.from({ length: 150 }, (_, n) => `${word}${n}`).join(" ") }, PATIENCE_MS);
  await recordShows(session, ({ state }) => state === "idle" && provider.requests.length > 0);
  return provider.requests.map(({ model }) => model);
}

/** In order, since each goes on from the conversation that the one before has left. */
const TRIALS: { loss: string; passes(session: Session): Promise<unknown> }[] = [
  {
    loss: "a provider answered with another model in a trial, and that was not noticed.",
    async passes(session) {
      session.provider.script(FIRST, [{ text: "One." }, { text: "Two.", servedBy: "stranger" }]);
      await converse(session, "one");
      await converse(session, "two");
      return readRecord(session.recordFile)?.drift === "other";
    },
  },
  {
    loss: "a summary did not fail over in a trial.",
    async passes({ provider, rpc }) {
      provider.script(FIRST, UNAVAILABLE);
      return JSON.stringify(await rpc.send("compact", {}, PATIENCE_MS)).includes(`answer from ${SECOND}`);
    },
  },
  {
    loss: "a request did not fail over at once in a trial.",
    async passes(session) {
      session.provider.script(SECOND, UNAVAILABLE);
      const asked = await converse(session, "three");
      return asked.at(-1) === THIRD && new Set(asked).size === asked.length;
    },
  },
  {
    loss: "an open dialog was not shown as `blocked` in a trial.",
    async passes(session) {
      await session.rpc.send("prompt", { message: "/trial-dialog" }, PATIENCE_MS);
      return recordShows(session, ({ state }) => state === "blocked");
    },
  },
];

export async function failedTrials(session: Session): Promise<string[]> {
  const losses: string[] = [];
  for (const { loss, passes } of TRIALS) {
    if (await passes(session).catch(() => false)) continue;
    losses.push(loss);
    await session.rpc.send("abort", {}, PATIENCE_MS).catch(() => undefined);
  }
  return losses;
}
