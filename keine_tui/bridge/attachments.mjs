// keine must not take an image for lost that the host can still read.
import { Conflict } from './conflict.mjs'
import { messageOf } from './events.mjs'

function imagesOf(message) {
  return message.content.filter(block => block.type === 'image').map(block => block.attachment)
}

/** A mend takes an image out of a message only because keine found it gone. The host has the last word on that. */
export async function requireImagesGone(ctx, session, edit) {
  if (edit.op !== 'mend') {
    return
  }
  const surface = [...session.surface.nodes].map(seq => messageOf(session.eventAt(seq)))
  for (const step of edit.steps.filter(step => step.kind === 'reword')) {
    const staying = step.writes.map(messageOf).filter(Boolean).flatMap(imagesOf)
    const covered = surface.filter(message => step.place.expect.includes(message.id))
    for (const image of covered.flatMap(imagesOf)) {
      const stays = staying.some(other => other.attachmentId === image.attachmentId)
      if (!stays && (await canRead(ctx, image))) {
        throw new Conflict('image-found', image.name ?? image.attachmentId)
      }
    }
  }
}

async function canRead(ctx, image) {
  try {
    await ctx.get('attachments').readImage(image)
    return true
  } catch (error) {
    return error.code === 'ATTACHMENT_READ_FAILED' // It may be there.
  }
}
