// @ts-check
// The edits and rerolls that dsh-message-recall writes from version 0.3 on.
// history/recall_plugin.py has the same rules.
/** @import { Message, SessionEvent } from './host.js' */

const RECALL_PRODUCER = 'message-recall'

/**
 * Return whether a replacement with `source` is a new wording or a copy of the first message that it covers.
 * @param {Message['source'] | undefined} source
 */
export function isRecallRewording(source) {
  return source?.producer === RECALL_PRODUCER && (source.action === 'edit' || source.action === 'reroll')
}

/**
 * The plugin logs an edited reply as a user message, and sends it as an assistant message.
 * Return such an event in the form that the model gets, and any other event unchanged.
 * @param {SessionEvent} event
 * @returns {SessionEvent}
 */
export function normalizeEditedReply(event) {
  const source = event.type === 'user/message' ? event.data.source : undefined
  if (!isRecallRewording(source) || source.targetKind !== 'assistant') {
    return event
  }
  const message = {
    ...event.data,
    role: 'assistant',
    content: [...event.data.content, ...(source.preservedBlocks ?? [])],
    source: {
      kind: 'model',
      provider: source.originalProvider || RECALL_PRODUCER,
      model: source.originalModel || 'edited',
    },
  }
  return { ...event, type: 'assistant/message', data: { message, stream: [] }, isEditedReply: true }
}
