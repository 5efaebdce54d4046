// The failures that omp mends by itself, in ways that asking again does not.
import type { OmpReply } from "../../../shared/hosts/omp/requests.ts";
import { ERROR_CHARS } from "../../../shared/text/text.ts";

interface Recovery {
  words: RegExp;
  /** It is for OpenAI's Responses protocols alone. */
  isForResponses?: true;
  /** Whether to leave the failed reply to omp. Where it has no recovery after all, the run would end. */
  applies(reply: OmpReply, hasEquals: boolean): boolean;
}

const STALE = /not[ _]?found|invalid|expired|stale|zero[ _-]?data[ _-]?retention/i;

const RECOVERIES: Recovery[] = [
  // It adds a reminder, or tells the model of its mistake.
  { words: /^Thinking loop detected|\bmalformed.?function.?call\b/i, applies: () => true },
  // It resets the provider's session.
  {
    words: /\bItem with id ['"][^'"]+['"] not found|previous[ _]?response/i,
    isForResponses: true,
    applies: ({ errorMessage = "" }) => STALE.test(errorMessage),
  },
  // Its transport tries another socket, and nothing more.
  { words: /websocket_connection_limit/i, isForResponses: true, applies: () => false },
  // It shrinks the request, but gives up if it cannot, so an equal that is ready is the safer choice.
  { words: /\btimed out reading request body\b/i, isForResponses: true, applies: (_, hasEquals) => !hasEquals },
];

export function ownRecoveryFor(api: string, error: string): Recovery | undefined {
  const isResponses = /^openai-(codex-)?responses$/.test(api);
  return RECOVERIES.find(
    ({ words, isForResponses }) => (isResponses || !isForResponses) && words.test(error.slice(0, ERROR_CHARS)),
  );
}
