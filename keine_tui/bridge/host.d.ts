// The parts of DSH's plugin interface that the type-checked modules use. Members that some hosts lack are optional.

export interface Block {
  type: string
  text?: string
  [field: string]: unknown
}

export interface Message {
  id: string
  role: string
  content: Block[]
  source: Record<string, any>
  toolCallId?: string
}

export interface SessionEvent {
  type: string
  seq: number
  time: number
  data: any
  surfaceOp?: 'append' | { op: 'replace'; startSeq: number; endSeq: number }
  /** Set by `normalizeEditedReply`, and never by the host. */
  isEditedReply?: boolean
}

export interface SessionHeader {
  id: string
  version: number
  createdAt: number
  cwd?: string
  isSeeded?: boolean
  parentSession?: string
}

export interface Session {
  id: string
  seq: number
  header: SessionHeader
  inheritedEventCount: number
  surface: { nodes: readonly number[]; systemNodes?: readonly { seq: number }[] }
  append(type: string, data: object, placement?: object): SessionEvent
  eventAt(seq: number): SessionEvent
  snapshotEvents(): readonly SessionEvent[]
  deriveEventMessage(event: SessionEvent): Message | null
}

export interface Context {
  /** Services are untyped: their shapes differ between hosts, and capabilities.mjs checks them at run time. */
  get(serviceName: string): any
  effect(setup: () => () => void): void
  logger?: { warn?(message: string): void }
}
