// The reply that the model is writing, which is not in the log until it is whole. keine asks for what is new of it.

const KIND_OF_DELTA = { 'text-delta': 'text', 'reasoning-delta': 'reasoning' }

export class Streams {
  #byAgent = new WeakMap()

  /** It runs for every chunk of every reply, so it only keeps the piece. */
  take(agent, frame) {
    if (frame.type === 'start') {
      this.#byAgent.set(agent, { name: frame.attemptId, after: agent.session.seq, pieces: [], calls: new Set() })
      return
    }
    const stream = this.#byAgent.get(agent)
    if (!stream) {
      return
    }
    if (frame.type === 'chunk') {
      addChunk(stream, frame.chunk)
    } else if (frame.outcome?.eventType !== 'assistant/message') {
      stream.failed = true
    }
  }

  forget(agent) {
    this.#byAgent.delete(agent)
  }

  /** The pieces from number `have` on, if keine has the earlier ones of the same reply. Else all of them. */
  since(agent, { name, have }) {
    const stream = agent && this.#byAgent.get(agent)
    if (!stream) {
      return {}
    }
    const first = stream.name === name ? have : 0
    return { name: stream.name, after: stream.after, failed: stream.failed, first, pieces: stream.pieces.slice(first) }
  }
}

/** A piece is [the index of its block, that block's kind, text]. Of a call, only the tool's name is kept. */
function addChunk(stream, chunk) {
  const kind = KIND_OF_DELTA[chunk.type]
  if (kind) {
    stream.pieces.push([chunk.index, kind, chunk.text])
  } else if (chunk.type === 'tool-call-delta' && chunk.name && !stream.calls.has(chunk.index)) {
    stream.calls.add(chunk.index)
    stream.pieces.push([chunk.index, 'tool-call', chunk.name])
  }
}
