// New prompts: what they need before anything is hidden for them, and their way into the agent's inbox.
import { Conflict } from './conflict.mjs'
import { messagesOf } from './locating.mjs'

/** Has the host store each new image, and puts its block in the place of the queued one. */
export async function storeImages(ctx, entry, steps) {
  for (const message of steps.flatMap(messagesOf)) {
    for (const [index, block] of message.content.entries()) {
      if (block.upload) {
        message.content[index] = await storeImage(ctx, entry, block)
      }
    }
  }
}

async function storeImage(ctx, entry, { upload, attachment: { mediaType, name } }) {
  try {
    const data = entry.image(upload).toString('base64')
    const [stored] = await ctx.get('attachments').admitPromptContent([{ type: 'image', data, mediaType, name }])
    return stored
  } catch (error) {
    throw new Conflict('image-refused', `${name}: ${error.message}`)
  }
}

/** These are the two things that stop a turn before it has logged its prompt. */
export async function requireTurnCanStart(ctx, agent) {
  if (ctx.get('workspaceRegistry')?.archivedSessionIds?.includes(agent.session.id)) {
    throw new Conflict('archived')
  }
  try {
    await ctx.get('workingDirectory')?.ensure(agent)
  } catch {
    throw new Conflict('no-folder', agent.session.header.cwd)
  }
}

/** Starts a turn with the prompt, ahead of any that were waiting. */
export function sendFirst(agent, prompt) {
  const { inbox } = agent
  agent.followup(prompt)
  const isBehindAnother = inbox.nextTurn[0]?.id !== prompt.id
  if (isBehindAnother && inbox.remove(prompt.id)) {
    inbox.prepend('next-turn', prompt)
  }
}
