// Tells the browser half which turns of a long session stand, for the rail. The page has loaded only the last few.
import { messageOf, textOf } from './events.mjs'
import { BUILD } from './folders.mjs'
import { isEdit } from './lineage.mjs'
import { readEvents } from './session.mjs'
import { Showing } from './window/showing.mjs'

// DSH's own lengths for these previews.
const PROMPT_LENGTH = 50
const REPLY_LENGTH = 120

/** Unlike the bridge's own route, this one is behind DSH's login, like the rest of /api. */
export function serveOutline(ctx) {
  async function fetch(request) {
    const events = await readEvents(ctx, new URL(request.url).searchParams.get('session'))
    return Response.json(outlineOf(events), { headers: { 'cache-control': 'no-store' } })
  }
  const route = { path: `/api/keine-tui.${BUILD}`, methods: ['GET'], requestBody: 'buffered', fetch }
  ctx.effect(() => ctx.connection.fetch.register(route))
}

/** Null for a session that nobody has edited. */
function outlineOf(events) {
  if (!events.some((event, at) => isEdit(event, events[at - 1]))) {
    return null
  }
  return new Showing(events).turns.map(({ start, prompt, reply }) => ({
    turn: start.data.turn,
    seq: start.seq,
    prompt: previewOf(prompt, PROMPT_LENGTH),
    response: previewOf(reply, REPLY_LENGTH),
  }))
}

function previewOf(event, length) {
  const start = event ? textOf(messageOf(event)).slice(0, 4 * length) : ''
  const text = start.replace(/\s+/g, ' ').trim()
  return text.length < length ? text : `${text.slice(0, length - 1).toWellFormed()}…`
}
