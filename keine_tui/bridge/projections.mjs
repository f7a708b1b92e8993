// A plugin can change what the model gets for a message without replacing it, for example to mask a secret.
// Only the host can work that out, and only while the plugin is loaded.
import { Conflict } from './conflict.mjs'
import { hasMessage, messageOf, textOf } from './events.mjs'
import { digestOf, readEvents, scratchSession } from './session.mjs'

/** A function from one of these events to the message that the model gets for it. The session may be cold. */
export function deriverFor(ctx, id, events) {
  const sessions = ctx.get('sessions')
  let session = sessions.get(id)
  if (!session) {
    const types = (sessions.messageProjections ?? []).map(projection => projection.type)
    if (!events.some(event => event.ignorable && types.includes(event.type))) {
      return messageOf
    }
    session = scratchSession(ctx, events)
  }
  return event => session.deriveEventMessage(event)
}

/** For keine: each message of the log, hidden or not, that the model would get in another form. */
export async function projectedMessages(ctx, id) {
  const events = await readEvents(ctx, id)
  const derive = deriverFor(ctx, id, events)
  const messages = []
  for (const event of events.filter(hasMessage)) {
    const content = projectedContent(event, derive(event))
    if (content) {
      messages.push({ seq: event.seq, id: messageOf(event).id, content })
    }
  }
  return { events: events.length, messages }
}

/** Undefined if the model gets the message as it is logged. */
function projectedContent(event, derived) {
  return derived && derived !== messageOf(event) ? derived.content : undefined
}

/**
 * keine may have planned an edit with no host to ask. So each copy takes its content from the host now, and an edit
 * whose words were taken from a message is held if the model gets other words for that message.
 */
export function useProjections(session, { steps, begun }) {
  function contentAt(seq) {
    const event = session.eventAt(seq)
    return event && hasMessage(event) && projectedContent(event, session.deriveEventMessage(event))
  }

  function requireSameWords(quote) {
    const quoted = quote && !begun && contentAt(quote.seq)
    if (quoted && digestOfText({ content: quoted }) !== quote.digest) {
      throw new Conflict('projected')
    }
  }

  for (const step of steps) {
    requireSameWords(step.quotes)
    for (const write of step.writes ?? []) {
      requireSameWords(write.quotes)
      const content = contentAt(write.copy_of)
      if (content) {
        messageOf(write).content = [...content]
      }
    }
  }
}

export function digestOfText(message) {
  return digestOf(textOf(message))
}
