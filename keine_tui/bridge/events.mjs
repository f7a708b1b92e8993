// What the bridge and its browser half read from one event of a log, logged or only planned.

const MESSAGE_TYPES = ['system/message', 'developer/message', 'user/message', 'assistant/message', 'tool/result']

/** A plugin's record can have a surfaceOp too, which the host ignores. */
export function hasMessage(event) {
  return MESSAGE_TYPES.includes(event.type)
}

/** Undefined for an event that has no message. */
export function messageOf({ type, data }) {
  return type === 'user/message' ? data : data?.message
}

export function textOf(message) {
  const texts = message.content.filter(block => block.type === 'text').map(block => block.text)
  return texts.join('\n')
}

/** DSH's Retry button logs an empty user message, which is not a fault. */
export function isRetryMessage(message) {
  return message.source?.kind === 'retry'
}

export function isEmptyExceptRetry(message) {
  return message.content.every(block => block.text === '') && !isRetryMessage(message)
}

export function isReplacement(event) {
  return hasMessage(event) && event.surfaceOp?.op === 'replace'
}

/** keine's mark on an event, or undefined. That of a rewritten result rides on the prune just before it. */
export function markOf(event, previous) {
  if (event.type === 'session/title') {
    return event.data.keine
  }
  if (event.type === 'tool/result' && isReplacement(event)) {
    return previous?.data.keine
  }
  return messageOf(event)?.source?.keine
}

export function sameContent(one, other) {
  return JSON.stringify(one.content) === JSON.stringify(other.content)
}
