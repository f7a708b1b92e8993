// The bridge's HTTP route, and the file through which keine finds it.
// A plugin's route is outside the host's own authentication, so this one guards itself.
import { createHash, createHmac, randomBytes, timingSafeEqual, X509Certificate } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { processRuns } from './claims.mjs'
import { deleteIfThere, writeAtomically } from './files.mjs'
import { BUILD, KEINE_FOLDER } from './folders.mjs'
import { FORMAT } from './queue.mjs'

const MAX_REQUEST = 4 * 1024 * 1024 // The turns to summarize are the only thing that is long.
const PATH = `/keine-tui/${BUILD}`

/** `answer` gets the JSON of each request that has the token, and gives the JSON to send back. */
export function serve(ctx, answer) {
  const token = randomBytes(32).toString('hex')

  async function handler(request, response) {
    try {
      const { status, body } = await respond(request, token, answer)
      send(response, status, body)
    } catch (error) {
      if (!response.headersSent) {
        send(response, 500, { error: { message: String(error?.message) } })
      }
    }
  }

  // Without `auth`, DSH 0.2.3 puts the route behind the browser's login, which keine does not have.
  ctx.effect(() => ctx.webServer.register({ kind: 'exact', path: PATH, auth: 'anonymous', handler }))
  const route = { url: urlOf(ctx.webServer), token, certificate: fingerprintOf(ctx.webServer) }
  ctx.effect(() => publish('json', route))
}

/** For a host without a web server, as under the acp profile. keine can then say that it runs. */
export function publishLackOfRoute(ctx) {
  ctx.effect(() => publish('no-route', {}))
}

/** Of the certificate that the host serves, if it uses TLS. keine then takes that one, and no other. */
function fingerprintOf({ server }) {
  if (!server?.cert) {
    return undefined
  }
  return createHash('sha256').update(new X509Certificate(server.cert).raw).digest('hex')
}

async function respond(request, token, answer) {
  // keine asks for this proof before it shows the token: the port may have passed to another program.
  const challenge = request.headers['x-keine-challenge']
  if (request.method === 'GET' && challenge) {
    return { status: 200, body: { proof: createHmac('sha256', token).update(challenge).digest('hex') } }
  }
  if (!sameSecret(request.headers.authorization ?? '', `Bearer ${token}`)) {
    return { status: 401, body: { error: 'no token' } }
  }
  const length = Number(request.headers['content-length'])
  if (Number.isNaN(length) || length > MAX_REQUEST) {
    return { status: 413, body: { error: 'too large' } }
  }
  const chunks = []
  for await (const chunk of request) {
    chunks.push(chunk)
  }
  return { status: 200, body: await answer(JSON.parse(Buffer.concat(chunks))) }
}

function sameSecret(offered, expected) {
  const digest = text => createHash('sha256').update(text).digest()
  return timingSafeEqual(digest(offered), digest(expected))
}

function send(response, status, body) {
  const headers = { 'content-type': 'application/json' }
  if (status !== 200) {
    headers.connection = 'close' // The request's body may not have been read.
  }
  response.writeHead(status, headers)
  response.end(JSON.stringify(body))
}

function urlOf({ protocol = 'http:', host, port }) {
  let address = host
  if (host === undefined || host === '0.0.0.0' || host === '::') {
    address = '127.0.0.1'
  } else if (host.includes(':')) {
    address = `[${host}]`
  }
  return `${protocol.replace(':', '')}://${address}:${port}${PATH}`
}

/** Returns the function that takes the file away again. */
function publish(ending, route) {
  const folder = join(KEINE_FOLDER, 'hosts')
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  for (const name of fs.readdirSync(folder)) {
    if (!processRuns(parseInt(name))) {
      deleteIfThere(join(folder, name)) // A host that was killed left it.
    }
  }

  const file = join(folder, `${process.pid}-${BUILD}.${ending}`)
  writeAtomically(file, JSON.stringify({ format: FORMAT, build: BUILD, pid: process.pid, ...route }))
  return () => deleteIfThere(file)
}
