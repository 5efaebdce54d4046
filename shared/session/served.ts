// Whether the model that a provider names in its reply is the one that was asked.
import type { Context, Handler, Served } from "../hosts/types.ts";
import { isAmong, sameName, sameWeights } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import { errorLine } from "../text/text.ts";
import type { Setup } from "./extension.ts";

/** `unplaced`: another name, but not one that is known to be another model. */
export type Identity = "same" | "other" | "unplaced";

/** Ids that stand for whichever model their provider chooses: for each request, or until its next release. */
const ROUTER = /(^|[/-])(auto|free|router|default)$/i;
const MOVING = /[-:](latest|chat|reasoner)$/i;

/** Headers that are above 0 when a gateway has fallen back: LiteLLM's, and Cloudflare's. */
const FALLBACK_COUNTS = ["x-litellm-attempted-fallbacks", "cf-aig-step"];

function hasFallenBack({ headers }: Served): boolean {
  return FALLBACK_COUNTS.some((name) => Number(headers?.[name]) > 0);
}

export interface Knowledge extends Pick<Policy, "aliases" | "classes"> {
  /** The ids in the first reply to the same request. Undefined during that reply. */
  earlier?: string[];
  /** Whether the host ships with a model of this id. */
  isInCatalogue(id: string): boolean;
  /** Whether the user has a model of this id. */
  isConfigured(id: string): boolean;
}

function isInAnotherClass({ asked, id }: Served, classes: Policy["classes"]): boolean {
  const holders = Object.values(classes).filter((members) => members.some((model) => sameWeights(model, id)));
  return holders.length > 0 && !holders.some((members) => isAmong(members, asked));
}

export function identityOf(served: Served, knowledge: Knowledge): Identity {
  const { aliases, classes, earlier, isInCatalogue, isConfigured } = knowledge;
  const { asked, sent, id } = served;
  const listed = Object.entries(aliases).flatMap(([model, ids]) => (sameName(model, asked) ? ids : []));
  // A last word such as `:cloud` or `:groq` chooses a route.
  const names = [sent, asked, sent.replace(/[:-]cloud$|:[a-z-]+$/i, ""), ...listed];
  if (names.some((name) => sameWeights(name, id))) return "same";
  if (ROUTER.test(sent)) return "unplaced";
  const isChange = earlier ? !earlier.some((name) => sameWeights(name, id)) : hasFallenBack(served);
  if (isChange || isInAnotherClass(served, classes)) return "other";
  // A gateway's alias, like an Azure deployment, has whatever name its owner gave it.
  const isFixed = !MOVING.test(sent) && !/^azure/i.test(asked) && isInCatalogue(sent);
  return isFixed && (isInCatalogue(id) || isConfigured(id)) ? "other" : "unplaced";
}

export function aliasAdvice({ asked, id }: Served): string {
  return `${asked} is answered by ${errorLine(id)}. If that is the same model, add this under \`aliases:\` in the policy: ${asked}: [${JSON.stringify(errorLine(id))}]`;
}

/** A gateway that has fallen back may still repeat the id that it was sent. */
function withoutEcho(served: Served): Served {
  return hasFallenBack(served) && served.id === served.sent ? { ...served, id: `fallback-for-${served.id}` } : served;
}

/** Calls `handler` with each model that a reply names. */
export function onIdentified({ host, policy }: Setup, handler: Handler<Served & { identity: Identity }>): void {
  /** For each kind of request, the ids in its first reply. */
  const firstReplies = new Map<string, { ids: string[]; isOver: boolean }>();
  const inCatalogue = new Map<string, boolean>();

  function isInCatalogue(ctx: Context, id: string): boolean {
    const isListed = inCatalogue.get(id) ?? host.models.catalogue(ctx).some((known) => sameWeights(known, id));
    inCatalogue.set(id, isListed);
    return isListed;
  }

  host.onReply(() => {
    for (const reply of firstReplies.values()) reply.isOver = reply.ids.length > 0;
  });
  host.onServedBy((ctx, named) => {
    const served = withoutEcho(named);
    const { asked, sent, id } = served;
    const first = firstReplies.get(`${asked} ${sent}`) ?? { ids: [], isOver: false };
    firstReplies.set(`${asked} ${sent}`, first);
    const identity = identityOf(served, {
      ...policy.current(),
      earlier: first.isOver ? first.ids : undefined,
      isInCatalogue: (name) => isInCatalogue(ctx, name),
      isConfigured: (name) => ctx.modelRegistry.getAll().some((model) => sameWeights(model.id, name)),
    });
    if (identity !== "other" && !first.isOver) first.ids.push(id);
    // Where a reply has both a gateway's alias and the real name, the alias says nothing.
    const hasBoth = first.ids.includes(sent) && first.ids.some((name) => name !== sent);
    if (id !== sent || !hasBoth) handler(ctx, { ...served, identity });
  });
}
