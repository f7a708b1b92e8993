// @ts-check
// From DSH 0.3 on, a later system message holds only the changed sections of the system prompt. The host tracks
// sections in log order and ignores replacements, so it would never resend an update that an edit has covered.
/** @import { Session } from './host.js' */
import { randomUUID } from 'node:crypto'

/** @type {WeakMap<Session, { updateSeqs: number[], nextSeq: number }>} */
const scanBySession = new WeakMap()

/**
 * Make the host rebuild its system prompt in this step if a section update is no longer on the surface.
 * @param {Session} session
 * @param {{ turn: number, step: number }} openStep
 */
export function restoreHiddenSections(session, openStep) {
  const { systemNodes } = session.surface
  if (!systemNodes) {
    return
  }
  const surfaceSeqs = new Set(systemNodes.map(node => node.seq))
  if (listUpdateSeqs(session).some(seq => !surfaceSeqs.has(seq))) {
    requestRebuild(session, openStep)
  }
}

/**
 * Append a system message without `source.sections`, which the host answers by rewriting the first system message.
 * @param {Session} session
 * @param {{ turn: number, step: number }} openStep
 */
export function requestRebuild(session, { turn, step }) {
  const message = { id: randomUUID(), role: 'system', content: [], source: { kind: 'system-prompt' } }
  session.append('system/message', { turn, step, message }, { surfaceOp: 'append' })
}

/**
 * Return the seqs of the section updates since the host last had a reason to rebuild. Each event is read once.
 * @param {Session} session
 */
function listUpdateSeqs(session) {
  const scan = scanBySession.get(session) ?? { updateSeqs: [], nextSeq: 0 }
  scanBySession.set(session, scan)
  for (; scan.nextSeq < session.seq; scan.nextSeq++) {
    const { type, data, seq } = session.eventAt(scan.nextSeq)
    if (type === 'compaction/summary') {
      scan.updateSeqs = []
    } else if (type === 'system/message') {
      const { sections, reset } = data.message.source
      if (reset || !sections) {
        scan.updateSeqs = []
      }
      if (sections?.length > 0) {
        scan.updateSeqs.push(seq)
      }
    }
  }
  return scan.updateSeqs
}
