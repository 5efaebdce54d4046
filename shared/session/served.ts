// Whether the model that a provider names in its reply is the one that was asked.
import type { Setup } from "../extension.ts";
import type { Handler } from "../hosts/types.ts";
import { sameName, sameWeights } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import { errorLine } from "../text/text.ts";

export interface Served {
  /** provider/id, as the host's catalogue has it. */
  asked: string;
  /** The id that was really sent. */
  sent: string;
  /** The id that the provider answered with. */
  id: string;
}

/** `unplaced`: another name, but not one that is known to be another model. */
export type Identity = "same" | "other" | "unplaced";

/** Ids that stand for whichever model their provider chooses: for each request, or until its next release. */
const ROUTER = /(^|[/-])(auto|free|router|default)$/i;
const MOVING = /[-:](latest|chat|reasoner)$/i;

export interface Knowledge {
  aliases: Policy["aliases"];
  /** The id that answered the same request earlier in the session. */
  earlier?: string;
  isKnownModel(id: string): boolean;
}

export function identityOf({ asked, sent, id }: Served, { aliases, earlier, isKnownModel }: Knowledge): Identity {
  const listed = Object.entries(aliases).flatMap(([model, ids]) => (sameName(model, asked) ? ids : []));
  // A last word such as `:cloud` or `:groq` chooses a route.
  const names = [sent, asked, sent.replace(/[:-]cloud$|:[a-z-]+$/i, ""), ...listed];
  if (names.some((name) => sameWeights(name, id))) return "same";
  if (ROUTER.test(sent)) return "unplaced";
  if (earlier && !sameWeights(earlier, id)) return "other";
  // An Azure deployment has whatever name its owner gave it.
  return !MOVING.test(sent) && !/^azure/i.test(asked) && isKnownModel(id) ? "other" : "unplaced";
}

export function aliasAdvice({ asked, id }: Served): string {
  return `${asked} is answered by ${errorLine(id)}. If that is the same model, add this under \`aliases:\` in the policy: ${asked}: [${JSON.stringify(errorLine(id))}]`;
}

/** Calls `handler` with each model that a reply names. */
export function onIdentified({ host, policy }: Setup, handler: Handler<Served & { identity: Identity }>): void {
  const first = new Map<string, string>();
  const known = new Map<string, boolean>();
  host.onServedBy((ctx, served) => {
    const isKnownModel = (id: string): boolean => {
      if (!known.has(id))
        known.set(
          id,
          ctx.modelRegistry.getAll().some((model) => sameWeights(model.id, id)),
        );
      return known.get(id) === true;
    };
    const request = `${served.asked} ${served.sent}`;
    const identity = identityOf(served, {
      aliases: policy.current().aliases,
      earlier: first.get(request),
      isKnownModel,
    });
    if (identity !== "other" && !first.has(request)) first.set(request, served.id);
    handler(ctx, { ...served, identity });
  });
}
