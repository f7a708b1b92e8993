// A plugin for the soak. It tells what the host itself derives for a session, and kills the host at a chosen write.
import fs from 'node:fs'
import { open } from 'node:fs/promises'
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib'

export const inject = ['webServer', 'sessions']

const ZSTD_MAGIC = 0xfd2fb528

let aim = null // { skip, way, part }: how many writes to let pass, and how the next one ends.
let hasFired = false

function die() {
  process.kill(process.pid, 'SIGKILL')
}

/** The aim, if this write is the chosen one. */
function hit() {
  if (aim === null || hasFired) {
    return null
  }
  aim.skip--
  hasFired = aim.skip < 0
  return hasFired ? aim : null
}

function watchQueue(name) {
  const real = fs[name]
  fs[name] = (path, ...rest) => {
    const shot = String(path).includes('keine-tui') ? hit() : null
    if (shot?.way === 'before') {
      die()
    }
    const result = real(path, ...rest)
    if (shot) {
      die()
    }
    return result
  }
}

/** What reaches the disk of a frame of events. */
function whatIsLeftOf(frame, { way, part }) {
  if (way === 'before') {
    return Buffer.alloc(0)
  }
  if (way === 'torn') {
    return frame.subarray(0, Math.floor(frame.length * part))
  }
  if (way === 'some-events') {
    // The host keeps the whole rows of a large torn frame. This has the same effect on a small one.
    const rows = zstdDecompressSync(frame).toString().split('\n')
    const kept = rows.slice(0, Math.ceil((rows.length - 1) * part))
    return zstdCompressSync(`${kept.join('\n')}\n`)
  }
  return frame
}

async function watchLogs() {
  const handle = await open(process.execPath)
  const prototype = Object.getPrototypeOf(handle)
  await handle.close()
  const real = prototype.writeFile
  prototype.writeFile = function (content, ...rest) {
    const isFrame = Buffer.isBuffer(content) && content.length > 4 && content.readUInt32LE(0) === ZSTD_MAGIC
    const isAppended = isFrame && fs.fstatSync(this.fd).size > 0
    const shot = isAppended ? hit() : null
    if (shot) {
      fs.writeSync(this.fd, whatIsLeftOf(content, shot))
      die()
    }
    return real.call(this, content, ...rest)
  }
}

export async function apply(ctx) {
  await watchLogs()
  for (const name of ['renameSync', 'rmSync', 'writeFileSync']) {
    watchQueue(name)
  }

  function handler(request, response) {
    const asked = JSON.parse(request.headers['x-soak'])
    if ('aim' in asked) {
      aim = asked.aim
    }
    const messages = asked.session && ctx.sessions.get(asked.session)?.deriveMessages()
    response.end(JSON.stringify({ messages }))
  }
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: '/soak', handler }))
}
