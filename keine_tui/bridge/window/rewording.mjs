// An event as the window should draw it, once its message has other words.
import { textOf } from '../events.mjs'

export function withContent(event, content) {
  if (event.type === 'user/message') {
    return { ...event, data: { ...event.data, content } }
  }
  const data = { ...event.data, message: { ...event.data.message, content } }
  // Both of these repeat the old content, for display.
  delete data.meta
  if (data.stream) {
    data.stream = []
  }
  return { ...event, data }
}

/** The content of a note. Trajectory shows only a message's first text, which would be the frame. */
export function withOneText(message) {
  return [{ type: 'text', text: textOf(message) }, ...message.content.filter(block => block.type !== 'text')]
}

export function withDisplayOf(event, revised) {
  const { error } = revised.data
  return error ? { ...event, data: { ...event.data, error } } : event
}

/** A `tool/call` repeats the arguments that its reply has. */
export function withArgumentsFrom(reply, call) {
  const block = reply.data.message.content.find(each => each.type === 'tool-call' && each.id === call.data.callId)
  return block ? { ...call, data: { ...call.data, arguments: block.arguments } } : call
}

/** A `compaction/summary` has the words of its message, without the two blocks that frame them. */
export function withSummaryFrom(checkpoint, event) {
  const { content } = checkpoint.data
  const data = { ...event.data, summary: content.length > 2 ? content.slice(1, -1) : content }
  delete data.rawOutput
  return { ...event, data }
}
