// DSH takes a session's title from its first prompt, and keeps it. This makes it follow the edits of that prompt.
import { basename } from 'node:path'
import { textOf } from './events.mjs'
import { hasKeineMarks, lineageOf, newestTitle, titlesOf } from './session.mjs'

// DSH's own limits for a title that it takes from a prompt, unless the host has others.
const DEFAULT_LIMITS = { fallbackMaxWords: 5, fallbackMaxBytes: 40 }

const IMAGE_NOTE = '[image removed]' // What a trim leaves in the place of an image.
const FORK_NUMBER = / ?[(（]\d+[)）]$/u
const TERMINAL_ESCAPES = /\u001b\][^\u0007\u001b]*|\u001b\[[0-?]*[ -/]*[@-~]/gu
const INVISIBLE = /[^\P{Cc}\s]|[\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff]/gu

/** Whether the title may have to follow now that this event has been logged. */
export function concernsTitle(session, event) {
  if (event.type === 'session/title') {
    return true // A model's title can come late, for a prompt that is gone by then.
  }
  const isPrompt = event.type === 'user/message' && event.surfaceOp === 'append' && event.data.source.kind === 'user'
  return isPrompt && hasKeineMarks(session) && newestTitle(session)?.title.startsWith(untitled(session))
}

/** It writes only where the title is wrong, so it can be called at any time. Returns whether it wrote. */
export function followTitle(ctx, session) {
  if (!hasKeineMarks(session)) {
    return false
  }
  const titles = titlesOf(session)
  const current = asDshMadeIt(titles.at(-1), titles, session)
  if (!current) {
    return false
  }
  const limits = { ...DEFAULT_LIMITS, ...ctx.get('sessionTitle')?.config }
  const right = rightTitle(current, titles, session, limits)
  const title = right.title + forkNumberOf(titles, session)
  if (right === current || title === titles.at(-1).title) {
    return false
  }
  const data = { ...right, title }
  delete data.keine // It may be a title that an edit wrote, and this is no edit.
  session.append('session/title', data)
  return true
}

/** Undefined for a title that a person chose. The Branch button numbers the parent's title in a person's name. */
function asDshMadeIt(title, titles, session) {
  if (title?.source.kind !== 'user') {
    return title
  }
  if (!session.header.isSeeded || !FORK_NUMBER.test(title.title)) {
    return undefined
  }
  return titles.findLast(other => other.source.kind !== 'user' && unnumbered(other) === unnumbered(title))
}

function unnumbered({ title }) {
  return title.replace(FORK_NUMBER, '')
}

function forkNumberOf(titles, session) {
  const renamed = titles.findLast(title => title.source.kind === 'user')
  return renamed && asDshMadeIt(renamed, titles, session) ? FORK_NUMBER.exec(renamed.title)[0] : ''
}

/** For a session with no prompt left. A title can be replaced, but not taken away. */
function untitled({ header }) {
  return basename(header.cwd ?? '') || header.id
}

function rightTitle(current, titles, session, limits) {
  const lineage = lineageOf(session)

  function stillSays(seq) {
    const cited = lineage.nodes.get(seq)
    const now = cited?.standing
    return now !== undefined && typedText(now.message) === typedText(cited.message)
  }

  // A model's title is better than first words, and is right again once an undo has brought its prompt back.
  for (const title of [current, ...titles]) {
    if (title.source.kind === 'provider' && title.messageSeqs.every(stillSays)) {
      return title
    }
  }

  for (const node of lineage.nodes.values()) {
    const prompt = node.isPrompt && node.standing
    const title = prompt && firstWords(typedText(session.deriveEventMessage(prompt.event)), limits)
    if (title) {
      // A title must cite a message of the user's kind, and another plugin's rewording need not be one.
      const cited = prompt.message.source.kind === 'user' ? prompt : node
      return { title, messageSeqs: [cited.event.seq], source: { kind: 'fallback' } }
    }
  }
  return { title: untitled(session), messageSeqs: current.messageSeqs, source: { kind: 'fallback' } }
}

function typedText({ content }) {
  return textOf({ content: content.filter(block => block.text !== IMAGE_NOTE) })
}

function firstWords(text, { fallbackMaxWords, fallbackMaxBytes }) {
  const clean = text.toWellFormed().replace(TERMINAL_ESCAPES, '').replace(INVISIBLE, '')
  const words = clean.trim().split(/\s+/u, fallbackMaxWords).join(' ')
  const { read } = new TextEncoder().encodeInto(words, new Uint8Array(fallbackMaxBytes))
  return words.slice(0, read).trimEnd()
}
