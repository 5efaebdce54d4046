/** Messages as a session's branch, for code that only walks one. */
export function branchOf(messages: object[]) {
  const entries = new Map(
    messages.map((message, n) => [`${n}`, { type: "message", id: `${n}`, parentId: n ? `${n - 1}` : null, message }]),
  );
  return {
    getLeafId: () => (messages.length > 0 ? `${messages.length - 1}` : null),
    getEntry: (id: string) => entries.get(id),
  };
}

export const said = (role: string, text: string) => ({ role, content: [{ type: "text", text }], toolName: "bash" });
