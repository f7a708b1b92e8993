// Has a model answer one prompt, outside any session. Nothing is logged, and with no session id no log is uploaded.
import { randomUUID } from 'node:crypto'

const MOST_TOKENS = 8192 // Reasoning counts too.
const PATIENCE_MS = 170_000 // A little less than keine waits.

/** { text }, or { failure } with the provider's words. */
export async function draftWithModel(ctx, { provider, model, prompt }) {
  const content = [{ type: 'text', text: prompt }]
  const message = { id: randomUUID(), role: 'user', content, source: { kind: 'user' } }
  const request = { provider, model, messages: [message], maxTokens: MOST_TOKENS }
  let text = ''
  try {
    for await (const chunk of ctx.get('llm').stream({ ...request, signal: AbortSignal.timeout(PATIENCE_MS) })) {
      if (chunk.type === 'text-delta') {
        text += chunk.text
      } else if (chunk.type === 'finish' && chunk.reason.failure) {
        return { failure: chunk.reason.failure.message }
      }
    }
  } catch (error) {
    return { failure: String(error?.message) }
  }
  return { text }
}
