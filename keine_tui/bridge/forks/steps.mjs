// The steps of an inherited edit, in the shapes that edits/events.py gives them. One table of cases tests both.
import { randomUUID } from 'node:crypto'
import { isEmptyExceptRetry, isRetryMessage } from '../events.mjs'
import { digestOf } from '../session.mjs'

const PRODUCER = 'keine-tui'
const SOURCE_KIND = `plugin:${PRODUCER}`
const BLANK = '\u200b'
const BETWEEN_REPLIES = '[message removed]'
const REINJECTED_CONTEXT = ['runtime-context', 'agent-instructions', 'skill-catalog']

const STEP_START = { type: 'step/start', data: {} }
const STEP_END = { type: 'step/end', data: {} }

function newMessage(role, content, source) {
  return { id: randomUUID(), role, content, source }
}

/** What the model reads in the place of the stretch that starts at `position`. It is never empty. */
export function markerText(surface, position, going) {
  function nearestStaying(direction) {
    let at = position
    while (surface[at] && (going.has(surface[at]) || !isSent(surface[at]))) {
      at += direction
    }
    return surface[at]
  }

  const before = nearestStaying(-1)
  const after = nearestStaying(1)
  return !after || hasUsersWords(after) || (before && hasUsersWords(before)) ? BLANK : BETWEEN_REPLIES
}

function isSent({ message }) {
  return message.content.length > 0 || message.role === 'user' || message.role === 'tool'
}

function hasUsersWords({ event, message }) {
  return event.type === 'user/message' && message.content.some(block => block.text !== '' && block.text !== BLANK)
}

/** A source that says what a copy of this user message is, and sets nothing else in motion. */
export function sourceForCopy({ isPrompt, message }) {
  if (isPrompt) {
    return { kind: 'user' }
  }
  if (isRetryMessage(message)) {
    return { kind: 'retry' }
  }
  if (message.source.summarizes === true) {
    return { kind: SOURCE_KIND, summarizes: true }
  }
  if (!REINJECTED_CONTEXT.includes(message.source.kind)) {
    return { kind: SOURCE_KIND }
  }
  return without(message.source, 'keine', 'editedBy')
}

export function without(object, ...names) {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)))
}

export function hideStep(mark, place, text) {
  const marker = newMessage('user', [{ type: 'text', text }], { kind: SOURCE_KIND, keine: mark })
  return { key: mark.key, kind: 'hide', place, writes: [{ type: 'user/message', data: marker }], optional: false }
}

export function noteStep(mark, place, content) {
  const note = newMessage('user', content, { kind: SOURCE_KIND, keine: mark, summarizes: true })
  return { key: mark.key, kind: 'reword', place, writes: [{ type: 'user/message', data: note }], optional: false }
}

export function renameStep(mark, title, was) {
  return { key: mark.key, kind: 'rename', title, was: digestOf(was), mark }
}

/** `message` is the one that the node is to be like. */
export function rewordStep(mark, place, node, message) {
  const { content } = message
  let write
  if (node.event.type === 'tool/result') {
    write = { type: 'tool/result', data: { message: { content } }, mark }
  } else {
    const source = { ...sourceForCopy({ isPrompt: node.isPrompt, message }), editedBy: PRODUCER, keine: mark }
    write = { type: 'user/message', data: newMessage('user', content, source) }
  }
  return { key: mark.key, kind: 'reword', place, writes: [write], optional: false }
}

/**
 * A silent marker covers the place, and a copy of each { node, message } of the script follows it.
 * One that has a `revision` is another form of its node, and takes its display data from that event.
 */
export function replayStep(mark, place, opened, script) {
  const copies = script.map(copyOf)
  copies.at(-1).source.keine = { key: mark.key } // The step counts as done only when its last message is in the log.
  const openingMark = {
    ...mark,
    key: `${mark.key}.start`,
    restores: opened.map(holder => holder.message.id),
    copies: Object.fromEntries(copies.map((copy, at) => [copy.id, script[at].node.message.id])),
  }
  const revised = copies.filter((_copy, at) => script[at].revision)
  if (revised.length > 0) {
    openingMark.revises = Object.fromEntries(revised.map(copy => [copy.id, '']))
  }
  const silentMarker = newMessage('developer', [], { kind: SOURCE_KIND, keine: openingMark })

  const writes = [STEP_START, { type: 'developer/message', data: { message: silentMarker } }]
  let stepHasReply = false
  for (const [at, { node, revision }] of script.entries()) {
    if (node.event.type === 'assistant/message') {
      if (stepHasReply) {
        writes.push(STEP_END, STEP_START)
      }
      stepHasReply = true
    }
    writes.push(...eventsForCopy(revision ?? node.event, copies[at]))
  }
  writes.push(STEP_END)
  return { key: mark.key, kind: 'replay', place, writes, optional: false }
}

function copyOf({ node, message }) {
  if (node.event.type !== 'user/message') {
    return { ...message, id: randomUUID(), source: without(message.source, 'keine') }
  }
  const isEmpty = isEmptyExceptRetry(message)
  return newMessage('user', isEmpty ? [{ type: 'text', text: BLANK }] : message.content, sourceForCopy(node))
}

function eventsForCopy({ type, data }, message) {
  switch (type) {
    case 'user/message':
      return [{ type, data: message }]
    case 'assistant/message':
      return [{ type, data: { message, stream: [] } }]
    case 'tool/result':
      return [
        { type: 'tool/call', data: { callId: message.toolCallId } },
        { type, data: { ...without(data, 'turn', 'step'), message } },
      ]
    default:
      return [{ type, data: { message } }]
  }
}
