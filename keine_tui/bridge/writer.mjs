// Appends the events of placed steps, with the numbers that only the host can give them.
import { messageOf } from './events.mjs'
import { CRASH_RESULT } from './locating.mjs'
import { digestOf, newestTitle } from './session.mjs'

export class Writer {
  #ctx
  #session
  #turn
  #seqs
  #stepsOpened = 0
  #openStep = null
  #unanswered = new Map() // The open step's calls, by id. One that has begun has its `seq`.

  /** `seqs` maps each slot that is already in the session to its seq there. `turn` is our own, if we opened one. */
  constructor(ctx, session, seqs, turn) {
    this.#ctx = ctx
    this.#session = session
    this.#seqs = seqs
    this.#turn = turn
  }

  write(placedSteps) {
    try {
      for (const placed of placedSteps) {
        this.#writeStep(placed)
      }
    } finally {
      this.#closeWhatIsOpen()
    }
  }

  #writeStep({ step, covered, written }) {
    if (step.kind === 'rename') {
      this.#rename(step)
      return
    }
    let messages = 0
    for (const event of step.writes) {
      if (!messageOf(event)) {
        this.#appendRecord(event)
        continue
      }
      const { seq } = messages === 0 ? this.#replace(covered, event) : this.#appendMessage(event)
      this.#seqs.set(written[messages], seq)
      messages++
    }
  }

  /** A title that has changed since the preview stays. It is written again, so that the log shows the step as done. */
  #rename({ title, was, mark }) {
    const current = newestTitle(this.#session) ?? { title, messageSeqs: [], source: { kind: 'user' } }
    const isAsPreviewed = digestOf(current.title) === was
    this.#session.append('session/title', { ...current, title: isAsPreviewed ? title : current.title, keine: mark })
  }

  #replace(covered, { type, data, mark }) {
    const session = this.#session
    const seqs = covered.map(slot => this.#seqs.get(slot))
    const start = seqs[0]
    const end = seqs.at(-1)

    let replacement = this.#inStep(type, data)
    if (type === 'tool/result') {
      const old = session.eventAt(start).data
      replacement = { ...old, message: { ...old.message, ...data.message } }
    }

    // DSH's context gauge follows a replacement only if a prune just before it gives the price.
    const prune = { shadowedRange: { start, end }, shadowedSeqs: seqs, shadowedTokenCount: this.#price(seqs) }
    session.append('compaction/prune', mark ? { ...prune, keine: mark } : prune)
    const surfaceOp = { op: 'replace', startSeq: start, endSeq: end }
    return session.append(type, replacement, { surfaceOp, sourceEventSeqs: seqs })
  }

  #price(seqs) {
    const meter = this.#ctx.get('tokenMeter')
    let tokens = 0
    for (const seq of seqs) {
      const message = this.#session.deriveEventMessage(this.#session.eventAt(seq))
      if (meter && message) {
        tokens += meter.estimateMessage(message)
      }
    }
    return tokens
  }

  #appendMessage({ type, data }) {
    const placement = { surfaceOp: 'append' }
    const answers = data.message?.toolCallId
    if (type === 'tool/result') {
      placement.sourceEventSeqs = [this.#unanswered.get(answers).seq]
    }
    const event = this.#session.append(type, this.#inStep(type, data), placement)

    this.#unanswered.delete(answers)
    if (type === 'assistant/message') {
      for (const call of data.message.content.filter(block => block.type === 'tool-call')) {
        this.#unanswered.set(call.id, { name: call.name, arguments: call.arguments })
      }
    }
    return event
  }

  #appendRecord({ type, data }) {
    if (type === 'step/start') {
      const step = { turn: this.#turn, step: this.#stepsOpened + 1 }
      this.#session.append(type, step)
      this.#stepsOpened++
      this.#openStep = step
      return
    }
    if (type === 'tool/call') {
      this.#beginCall(data.callId)
      return
    }
    this.#session.append(type, this.#inStep(type, data))
    if (type === 'step/end') {
      this.#openStep = null
    }
  }

  /** The next load compares it with the call in the reply, which a projection may have changed since the preview. */
  #beginCall(callId) {
    const call = this.#unanswered.get(callId)
    const data = { ...this.#openStep, callId, name: call.name, arguments: call.arguments }
    call.seq = this.#session.append('tool/call', data).seq
  }

  #inStep(type, data) {
    return type === 'user/message' ? data : { ...this.#openStep, ...data }
  }

  /** If the host throws halfway for all the rehearsal, an open call or step would keep the log from loading. */
  #closeWhatIsOpen() {
    for (const [callId, call] of [...this.#unanswered]) {
      if (call.seq === undefined) {
        this.#beginCall(callId)
      }
      const message = {
        id: `${CRASH_RESULT}${callId}-${this.#session.seq}`,
        role: 'tool',
        source: { kind: 'tool', callId },
        toolCallId: callId,
        content: [{ type: 'text', text: '[this result could not be restored]' }],
        isError: true,
      }
      this.#appendMessage({ type: 'tool/result', data: { message } })
    }
    if (this.#openStep) {
      this.#appendRecord({ type: 'step/end', data: {} })
    }
  }
}
