// The models of a route, as the host and the fleet see them now.
import type { Ranked } from "../../shared/choice/rank.ts";
import { findModel, newest, usableModel } from "../../shared/hosts/branch.ts";
import { warnOnce } from "../../shared/hosts/notify.ts";
import type { Context, Model } from "../../shared/hosts/types.ts";
import { nameOf } from "../../shared/models.ts";
import type { Entry } from "../../shared/state/entries.ts";
import { cooldownInForce, promisedPause, recentRefusal } from "./health.ts";
import type { Candidate } from "./router/plan.ts";

/** Room for the reply, and for a tokenizer that counts differently. */
const USABLE_SHARE = 0.9;

function holds({ contextWindow }: Model, tokens: number): boolean {
  return !contextWindow || tokens <= contextWindow * USABLE_SHARE;
}

/** The last answer for each session, with the newest entry that it covers. */
const searched = new WeakMap<object, { leaf: string | null; found: boolean }>();

function hasImages({ sessionManager }: Context): boolean {
  const last = searched.get(sessionManager);
  const isImage = ({ message }: Entry): boolean =>
    Array.isArray(message?.content) && message.content.some((block) => block.type === "image");
  const end = newest(
    sessionManager,
    (entry) => entry.id === last?.leaf || entry.type === "compaction" || isImage(entry),
  );
  const found = end !== undefined && (end.id === last?.leaf ? last.found : isImage(end));
  searched.set(sessionManager, { leaf: sessionManager.getLeafId(), found });
  return found;
}

/** The models that the host can use, of those ranked. The others are reported. Other sessions' failures count from `since`. */
export function candidatesAmong(ctx: Context, ranked: Ranked[], since: number, now: number): Candidate[] {
  let tokens: number | undefined;
  let images: boolean | undefined;
  const models = ranked.map(({ model }) => usableModel(ctx, model));
  // The largest window needs no token count, which would make Pi rebuild the conversation.
  const widest = Math.max(...[ctx.model, ...models].map((model) => model?.contextWindow ?? 0));
  const hasRoom = (model: Model): boolean => {
    if (model.contextWindow === widest) return true;
    tokens ??= ctx.getContextUsage()?.tokens ?? 0;
    return holds(model, tokens);
  };
  return ranked.flatMap(({ model: name, isPaid, hold, why }, index) => {
    const found = models[index];
    if (!found) {
      warnOnce(
        ctx,
        `skipping ${name}: the host ${findModel(ctx, name) ? "has no key for it" : "does not know it"}. Run \`evenkeel check\`.`,
      );
      return [];
    }
    const model = nameOf(found);
    const fits = (): boolean => {
      if (!hasRoom(found)) return false;
      if (found.input.includes("image")) return true;
      images ??= hasImages(ctx);
      return !images;
    };
    return [
      {
        model,
        fits,
        cooldownKind: cooldownInForce(model, now)?.kind,
        pausedUntil: promisedPause(model, now),
        refusedAnother: recentRefusal(model, since, now),
        isPaid,
        hold,
        why,
      },
    ];
  });
}
